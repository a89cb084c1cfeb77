package fleet

import (
	"context"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
)

// Renders holds the same apps as two renderers give them.
type Renders struct {
	// Theirs is from the renderer that slipway is compared against, and Ours is from slipway.
	Theirs, Ours *Fleet
	// Skipped says why each further app is in neither fleet.
	Skipped []Warning
}

// LoadAgainstHelm renders the working tree's apps with each major version of Helm. Theirs has the given version.
func (l *Loader) LoadAgainstHelm(ctx context.Context, version generators.HelmVersion) (*Renders, error) {
	other := generators.Helm3
	if version == other {
		other = generators.Helm4
	}
	theirs, ours := l.withHelm(version), l.withHelm(other)
	var sides bothSides
	var err error
	if sides.before, err = theirs.walkWorkingTree(ctx); err != nil {
		return nil, err
	}
	if sides.after, err = ours.walkWorkingTree(ctx); err != nil {
		return nil, err
	}
	ours.hideInlineSecrets(ctx, sides)
	scopes := scopesOf(sides.each()...)
	r := &Renders{Theirs: theirs.seal(sides.before, scopes), Ours: ours.seal(sides.after, scopes)}
	ours.addSecondRenders(ctx, r.Theirs, r.Ours)
	return r, context.Cause(ctx)
}

// withHelm returns a loader that renders every chart with one version, even if the app or its plugin names the other.
func (l *Loader) withHelm(version generators.HelmVersion) *Loader {
	forced := *l
	forced.options.Base.App.ForcedHelm = version
	return &forced
}

// Stored is the manifests that an earlier command has written.
type Stored interface {
	// For returns the manifests of each of these apps, which are named as in Generated and are in the same order.
	// It also returns the stored apps that are none of them.
	For(apps []string) (manifests [][]render.Manifest, others []Generated)
}

// LoadAgainstStored renders the working tree's apps. Theirs has the stored manifests.
func (l *Loader) LoadAgainstStored(ctx context.Context, stored Stored) (*Renders, error) {
	l = l.forReferences()
	s, err := l.walkWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	var apps nodes
	var names []string
	isWhole := true
	for n := range s.top.all() {
		isWhole = isWhole && n.status == Rendered
		if l.selects(n) {
			apps, names = append(apps, n), append(names, title(n.definition.kind, n.definition.name))
		}
	}
	manifests, others := stored.For(names)
	references := map[*node]reference{}
	for i, n := range apps {
		references[n] = reference{manifests: manifests[i]}
	}
	theirs := l.referenceSide(ctx, s, references)

	var skipped []Warning
	for _, app := range others {
		switch {
		case l.options.Choice.IsSet():
		case isWhole:
			theirs.top = append(theirs.top, removedApp(app))
		default:
			skipped = append(skipped, Warning{app.App, "it is only in the directory, and may belong to an app that was not rendered"})
		}
	}
	return l.sealRenders(theirs, s, skipped), context.Cause(ctx)
}

// removedApp returns the node of a stored app that slipway no longer finds.
func removedApp(app Generated) *node {
	n := &node{definition: definition{name: app.App, shownName: app.App, key: "stored " + app.App}}
	for _, m := range app.Manifests {
		n.entries = append(n.entries, entryOfNameOnly(m, true))
	}
	return n
}

func (l *Loader) sealRenders(theirs, ours *side, skipped []Warning) *Renders {
	scopes := scopesOf(theirs, ours)
	return &Renders{Theirs: l.seal(theirs, scopes), Ours: l.seal(ours, scopes), Skipped: skipped}
}
