package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/source"
)

// Server is a running Argo CD, as api.Client reads it.
type Server interface {
	Applications(ctx context.Context) ([]api.App, error)
	Manifests(ctx context.Context, app api.App) ([]string, error)
	TrackingLabel() string
}

// LoadAgainstServer renders the server's Applications, each at the revisions that the server has for it. Theirs has
// the server's manifests. The loader's Sources must read commits only, and never a working tree.
func (l *Loader) LoadAgainstServer(ctx context.Context, server Server) (*Renders, error) {
	listed, err := server.Applications(ctx)
	if err != nil {
		return nil, err
	}
	apps, skipped, err := l.options.Choice.among(listed)
	if err != nil {
		return nil, err
	}
	if len(apps) == 0 {
		return &Renders{Theirs: &Fleet{}, Ours: &Fleet{}, Skipped: whySkipped(skipped, nil)}, nil
	}
	l = l.forServer(apps)

	// slipway renders the apps while it waits for the server's manifests.
	group, groupCtx := errgroup.WithContext(ctx)
	var s *side
	var isRendered atomic.Bool
	group.Go(func() (err error) {
		s, err = l.walkWorkingTree(groupCtx)
		isRendered.Store(true)
		return err
	})
	var fetched map[string]reference
	group.Go(func() (err error) {
		fetched, err = l.fetchManifests(groupCtx, server, apps, &isRendered)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	references := map[*node]reference{}
	hasSecrets := appsGivenSecrets(s, listed)
	for _, n := range s.top {
		if hasSecrets[n.definition.id()] {
			n.hideWhole()
		}
		if n.doubt.Kind == Partial {
			n.doubt = Doubt{} // The server's manifests show whether a plugin takes the app.
		}
		references[n] = fetched[n.definition.id()]
	}
	theirs := l.referenceSide(ctx, s, references)
	return l.sealRenders(theirs, s, whySkipped(skipped, hasSecrets)), context.Cause(ctx)
}

// among returns the chosen apps that can be compared, and those that cannot.
func (c Choice) among(listed []api.App) (apps, skipped []api.App, err error) {
	for _, pattern := range c.Only {
		if !slices.ContainsFunc(listed, func(app api.App) bool { return matchesAny([]string{pattern}, app.Object.Name()) }) {
			return nil, nil, fmt.Errorf("--only %s matches no Application that the token may read", pattern)
		}
	}
	for _, app := range listed {
		switch {
		case !c.chooses(app.Object.Name(), app.Object):
		case app.Problem != "":
			skipped = append(skipped, app)
		default:
			apps = append(apps, app)
		}
	}
	if len(apps)+len(skipped) == 0 {
		return nil, nil, errors.New("--only, --exclude and --selector leave no Application that the token may read")
	}
	return apps, skipped, nil
}

// whySkipped leaves out the controller's error for an app whose definition holds a secret.
func whySkipped(apps []api.App, hasSecrets map[string]bool) (reasons []Warning) {
	for _, app := range apps {
		text := app.Problem
		if app.Condition != "" && !hasSecrets[idOf(app.Object, "")] {
			text += ": " + app.Condition
		}
		reasons = append(reasons, Warning{app.Object.Name(), text})
	}
	return reasons
}

// forServer returns a loader whose only root holds the apps. The server lists their children by itself.
func (l *Loader) forServer(apps []api.App) *Loader {
	l = l.forReferences()
	root := source.Root{Label: "Argo CD"}
	l.revisions = map[string][]string{}
	for _, app := range apps {
		root.Objects = append(root.Objects, app.Object)
		l.revisions[idOf(app.Object, "")] = app.Revisions
	}
	l.options.Roots, l.options.Recursive, l.options.Choice = []source.Root{root}, false, Choice{}
	// An Application may hold a secret that its parent has decrypted, and only the renders tell which Applications do.
	l.options.Base.Host.NoCache = true
	return l
}

func idOf(app manifest.Object, defaultNamespace string) string {
	id := app.Identity(defaultNamespace)
	return definition{kind: id.Kind, namespace: id.Namespace, name: id.Name}.id()
}

// fetchManifests returns a reference for each app's id. It fails as a whole only if the login is refused, or if the
// manifests take too much memory.
func (l *Loader) fetchManifests(
	ctx context.Context, server Server, apps []api.App, showsProgress *atomic.Bool,
) (map[string]reference, error) {
	references := make([]reference, len(apps))
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(api.MaxRequests)
	for i, app := range apps {
		group.Go(func() error {
			defer done.Add(1)
			if showsProgress.Load() && l.options.Progress != nil {
				l.options.Progress(int(done.Load()), len(apps), "fetching "+app.Object.Name())
			}
			texts, err := server.Manifests(ctx, app)
			if errors.Is(err, api.ErrLogin) {
				return err
			}
			ref := reference{err: err, fromServer: true, trackingLabel: server.TrackingLabel(), byPlugin: app.ByPlugin}
			for _, text := range texts {
				ref.manifests = append(ref.manifests, render.Manifest{Source: "Argo CD", JSON: text})
			}
			l.memo.keep(ref.manifests)
			references[i] = ref
			if limit.Over(l.memo.kept(), l.options.MaxSize) {
				return limit.Exceeded("the output of all apps", l.options.MaxSize, SizeVariable)
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byID := map[string]reference{}
	for i, app := range apps {
		byID[idOf(app.Object, "")] = references[i]
	}
	return byID, nil
}

// appsGivenSecrets returns the ids of the Applications and ApplicationSets whose definitions may hold a parent's secret.
func appsGivenSecrets(s *side, apps []api.App) map[string]bool {
	given := map[string]bool{}
	// Each round adds a level of apps.
	for known := -1; known < len(given); {
		known = len(given)
		for _, n := range s.top {
			isGiven := given[n.definition.id()]
			if !isGiven && n.decoy == nil {
				continue
			}
			for _, e := range containing(n.entries, `"kind":"Application`) {
				if o := parse(e.actual); argocd.IsApp(o) && (isGiven || e.hasSecrets) {
					given[idOf(o, n.actual.spec.Destination.Namespace)] = true
				}
			}
		}
		for _, app := range apps {
			if set := (definition{kind: appset.Kind, namespace: app.Object.Namespace(), name: app.Set}); given[set.id()] {
				given[idOf(app.Object, "")] = true
			}
		}
	}
	return given
}

// hideWhole is for an app whose secrets have no decoys, so that any of its fields or messages may hold a secret.
func (n *node) hideWhole() {
	n.isHiddenWhole = true
	for i, e := range n.entries {
		n.entries[i] = entryOfNameOnly(e.actual, !e.hasSecrets)
	}
	n.warnings = nil
	if n.reason != "" {
		n.reason = "its definition holds a parent's secret, so the error is hidden"
	}
}
