package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/mask"
)

var errNoDecoy = errors.New("the render with decoys does not create the app")

// renderApp renders an app, and finds what came from a secret.
//
// The first render always has decoys in place of any secrets. For an app that has no secrets, that is the
// real render. Otherwise it tells which downloads owe nothing to a secret, and the real render may make only those.
func (l *Loader) renderApp(ctx context.Context, s *side, n *node) {
	v := l.versionsOf(s, n)
	first := l.attemptIfDefined(ctx, s, n, v.decoy)
	if !v.real.secrecy.Inherited && !first.secrets.HasValues {
		n.real, n.entries = *first, plainEntries(first.output())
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
		v.real.secrecy.LimitsDownloads, v.real.secrecy.Downloads = true, downloads
	}
	n.real = *l.attempt(ctx, s, n, v.real)
	if n.real.err == nil {
		n.decoy = unchecked
		n.decoy.warnings = slices.Concat(first.warnings, unchecked.warnings)
	}

	v.extra.secrecy.LimitsDownloads, v.extra.secrecy.Downloads = true, downloads
	v.extra.secrecy.Decoys.SkipChecks = n.real.err == nil
	n.extra = l.attemptIfDefined(ctx, s, n, v.extra)
	n.entries = l.maskedOutput(n, &n.real)
	l.settle(n, first.took+n.real.took+n.extra.took)
	if l.options.Base.App.Placeholders && n.status == Rendered {
		n.doubt = l.doubtOfPlaceholders(ctx, s, n, v.real)
	}
}

func (l *Loader) attemptIfDefined(ctx context.Context, s *side, n *node, v version) *attempt {
	if n.definition.entry != nil && v.definition.JSON == "" {
		return &attempt{err: errNoDecoy}
	}
	return l.attempt(ctx, s, n, v)
}

// versions holds the three versions of an app's input.
type versions struct{ real, decoy, extra version }

func (l *Loader) versionsOf(s *side, n *node) (v versions) {
	v.decoy.secrecy.Decoys = generators.Decoys{Maker: l.sameShape}
	v.extra.secrecy.Decoys = generators.Decoys{Maker: l.otherShape}
	d := n.definition
	if d.entry == nil {
		return v
	}
	v.real.definition, v.decoy.definition, v.extra.definition = d.entry.real, d.entry.decoy, d.entry.extra
	inputs := []*entry{d.entry}
	if d.kind == appset.Kind && appset.NeedsClusters(d.object) {
		inputs = append(inputs, s.clusters...)
		v.real.clusters = objectsOf(s.clusters, func(e *entry) render.Manifest { return e.real })
		v.decoy.clusters = objectsOf(s.clusters, func(e *entry) render.Manifest { return e.decoy })
		v.extra.clusters = objectsOf(s.clusters, func(e *entry) render.Manifest { return e.extra })
	}
	for _, e := range inputs {
		if e.hasSecrets {
			v.real.secrecy.Inherited, v.decoy.secrecy.Inherited, v.extra.secrecy.Inherited = true, true, true
			v.decoy.secrecy.DecoyTexts = append(v.decoy.secrecy.DecoyTexts, decoyTexts(e)...)
		}
	}
	if !v.real.secrecy.Inherited {
		v.decoy.definition, v.extra.definition = d.entry.real, d.entry.real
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
	eachString(parse(e.real).Data, func(text string) { isReal[text] = true })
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

// maskReason says why a part that differs from its decoy is not shown.
func (l *Loader) maskReason() mask.Reason {
	if l.options.Base.App.Placeholders {
		return mask.Placeholder
	}
	return mask.Secret
}

// maskedOutput returns the objects of a real render of an app.
func (l *Loader) maskedOutput(n *node, real *attempt) []*entry {
	if n.decoy == nil {
		return plainEntries(real.output())
	}
	return maskedEntries(l.maskReason(), real.output(), n.decoy.output(), n.extra.output())
}

// maskedTexts returns some texts of a real render of an app, as they may be shown.
func (l *Loader) maskedTexts(n *node, real *attempt, textsOf func(*attempt) []string) (shown []string) {
	if n.decoy == nil {
		return textsOf(real)
	}
	decoys, extras := textsOf(n.decoy), textsOf(n.extra)
	for _, text := range textsOf(real) {
		shown = append(shown, l.maskReason().Message(text, decoys, extras))
	}
	return shown
}

// maskedError returns the error of a real render of an app, as it may be shown.
func (l *Loader) maskedError(n *node, real *attempt) string {
	switch {
	case real.err == nil:
		return ""
	case errors.Is(real.err, render.ErrSecretAddress):
		return render.ErrSecretAddress.Error()
	case n.decoy != nil && (n.decoy.err == nil || errors.Is(n.decoy.err, errNoDecoy)):
		return "it fails in a way that depends on its secrets, so the error is hidden; `slipway generate DIR` shows the error"
	}
	return l.maskedTexts(n, real, func(a *attempt) []string {
		if a.err == nil {
			return nil
		}
		return []string{a.err.Error()}
	})[0]
}

// settle records how an app's real render ended.
func (l *Loader) settle(n *node, took time.Duration) {
	n.took = took
	n.status = statusOf(n.real.err)
	n.reason = l.maskedError(n, &n.real)
	warnings := l.maskedTexts(n, &n.real, func(a *attempt) []string { return a.warnings })
	if n.decoy != nil {
		slices.Sort(warnings) // They were in the order of their real texts.
	}
	n.warnings = append(n.warnings, slices.Compact(warnings)...)
	isTemplated := func(p generators.Placeholder) bool { return p.Templated }
	switch {
	case n.status == Failed && slices.ContainsFunc(n.real.secrets.Placeholders, isTemplated):
		n.reason += "\nIts encrypted values were replaced by placeholders, which may be the cause."
	case n.status == Rendered && n.decoy != nil && n.decoy.err != nil && !l.options.Deployable:
		n.warnings = append(n.warnings, "its objects are hidden whole: it does not render with other values in place of its secrets, "+
			"so it is not known which fields hold them")
	}
}
