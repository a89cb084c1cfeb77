package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

var errNoDecoy = errors.New("the render with decoys does not create the app")

// renderApp renders an app, and finds what came from a secret.
//
// The first render always has decoys in place of any secrets. For an app that has no secrets, that is the
// real render. Otherwise it tells which downloads owe nothing to a secret, and the real render may make only those.
func (l *Loader) renderApp(ctx context.Context, s *side, n *node) {
	v := l.versionsOf(s, n)
	first := l.attemptIfDefined(ctx, s, n, v.decoy)
	if !v.actual.secrecy.Inherited && !first.secrets.HasValues {
		n.actual, n.entries = *first, plainEntries(first.output())
		l.settle(n, first.took)
		return
	}

	n.decoy = first
	downloads := first.secrets.Downloads
	unchecked := first
	if statusOf(first.err) == Failed {
		v.decoy.secrecy.Decoys.SkipChecks = true
		unchecked = l.attemptIfDefined(ctx, s, n, v.decoy)
		downloads = slices.Concat(downloads, unchecked.secrets.Downloads)
	}
	// A command that prints the manifests has no secret to keep from the user, and must fetch what Argo CD would.
	if !l.options.Deployable {
		v.actual.secrecy.LimitsDownloads, v.actual.secrecy.Downloads = true, downloads
	}
	n.actual = *l.attempt(ctx, s, n, v.actual)
	if n.actual.err == nil {
		n.decoy = unchecked
		n.decoy.warnings = slices.Concat(first.warnings, unchecked.warnings)
	}

	v.extra.secrecy.LimitsDownloads, v.extra.secrecy.Downloads = true, downloads
	v.extra.secrecy.Decoys.SkipChecks = n.actual.err == nil
	n.extra = l.attemptIfDefined(ctx, s, n, v.extra)
	n.entries = l.maskedOutput(n, &n.actual)
	l.settle(n, first.took+n.actual.took+n.extra.took)
	if l.options.Base.App.Placeholders && n.status == Rendered {
		n.doubt = l.doubtOfPlaceholders(ctx, s, n, v.actual)
	}
}

func (l *Loader) attemptIfDefined(ctx context.Context, s *side, n *node, v version) *attempt {
	if n.definition.entry != nil && v.definition.JSON == "" {
		return &attempt{err: errNoDecoy}
	}
	return l.attempt(ctx, s, n, v)
}

// versions holds the three versions of an app's input.
type versions struct{ actual, decoy, extra version }

func (l *Loader) versionsOf(s *side, n *node) (v versions) {
	v.decoy.secrecy.Decoys = generators.Decoys{Maker: l.sameShape}
	v.extra.secrecy.Decoys = generators.Decoys{Maker: l.otherShape}
	d := n.definition
	if d.entry == nil {
		return v
	}
	v.actual.definition, v.decoy.definition, v.extra.definition = d.entry.actual, d.entry.decoy, d.entry.extra
	inputs := []*entry{d.entry}
	if d.needsClusters() {
		inputs = append(inputs, s.clusters.secrets...)
		v.actual.clusters = objectsOf(s.clusters.secrets, func(e *entry) render.Manifest { return e.actual })
		v.decoy.clusters = objectsOf(s.clusters.secrets, func(e *entry) render.Manifest { return e.decoy })
		v.extra.clusters = objectsOf(s.clusters.secrets, func(e *entry) render.Manifest { return e.extra })
	}
	for _, e := range inputs {
		if e.hasSecrets {
			v.actual.secrecy.Inherited, v.decoy.secrecy.Inherited, v.extra.secrecy.Inherited = true, true, true
			v.decoy.secrecy.DecoyTexts = append(v.decoy.secrecy.DecoyTexts, decoyTexts(e)...)
		}
	}
	if !v.actual.secrecy.Inherited {
		v.decoy.definition, v.extra.definition = d.entry.actual, d.entry.actual
	}
	return v
}

// objectsOf parses one version of each entry that has that version.
func objectsOf(entries []*entry, version func(*entry) render.Manifest) (objects []manifest.Object) {
	for _, e := range entries {
		if m := version(e); m.JSON != "" {
			objects = append(objects, parse(m))
		}
	}
	return objects
}

// leastDecoyText leaves out texts that any address could hold by chance.
const leastDecoyText = 4

// decoyTexts returns the strings of an object that only its version with decoys has.
func decoyTexts(e *entry) (texts []string) {
	isReal := map[string]bool{}
	eachString(parse(e.actual).Data, func(text string) { isReal[text] = true })
	eachString(parse(e.decoy).Data, func(text string) {
		if !isReal[text] && len(text) >= leastDecoyText {
			texts = append(texts, text)
		}
	})
	slices.Sort(texts)
	return texts
}

func eachString(v manifest.Value, visit func(string)) {
	if text, isText := v.(string); isText {
		visit(text)
	}
	for _, item := range manifest.Fields(v) {
		eachString(item, visit)
	}
	for _, item := range manifest.Items(v) {
		eachString(item, visit)
	}
}
