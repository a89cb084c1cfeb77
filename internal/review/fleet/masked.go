package fleet

import (
	"errors"
	"slices"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
)

// maskedOutput returns the objects of a real render of an app.
func (l *Loader) maskedOutput(n *node, actual *attempt) []*entry {
	if n.decoy == nil {
		return plainEntries(actual.output())
	}
	return maskedEntries(l.reason, actual.output(), n.decoy.output(), n.extra.output())
}

// maskedTexts returns some texts of a real render of an app, as they may be shown.
func (l *Loader) maskedTexts(n *node, actual *attempt, textsOf func(*attempt) []string) (shown []string) {
	if n.decoy == nil {
		return textsOf(actual)
	}
	decoys, extras := textsOf(n.decoy), textsOf(n.extra)
	for _, text := range textsOf(actual) {
		shown = append(shown, l.reason.Message(text, decoys, extras))
	}
	return shown
}

// maskedError returns the error of a real render of an app, as it may be shown.
func (l *Loader) maskedError(n *node, actual *attempt) string {
	switch {
	case actual.err == nil:
		return ""
	case errors.Is(actual.err, render.ErrSecretAddress):
		return render.ErrSecretAddress.Error()
	case n.decoy != nil && (n.decoy.err == nil || errors.Is(n.decoy.err, errNoDecoy)):
		return "it fails in a way that depends on its secrets, so the error is hidden; `slipway generate DIR` shows the error"
	}
	return l.maskedTexts(n, actual, func(a *attempt) []string {
		if a.err == nil {
			return nil
		}
		return []string{a.err.Error()}
	})[0]
}

// settle records how an app's real render ended.
func (l *Loader) settle(n *node, took time.Duration) {
	n.took = took
	n.status = statusOf(n.actual.err)
	n.reason = l.maskedError(n, &n.actual)
	warnings := l.maskedTexts(n, &n.actual, func(a *attempt) []string { return a.warnings })
	if n.decoy != nil {
		slices.Sort(warnings) // They were in the order of their real texts.
	}
	n.warnings = append(n.warnings, slices.Compact(warnings)...)
	isTemplated := func(p generators.Placeholder) bool { return p.Templated }
	switch {
	case n.status == Failed && slices.ContainsFunc(n.actual.secrets.Placeholders, isTemplated):
		n.reason += "\nIts encrypted values were replaced by placeholders, which may be the cause."
	case n.status == Rendered && n.decoy != nil && n.decoy.err != nil && !l.options.Deployable:
		n.warnings = append(n.warnings, "its objects are hidden whole: it does not render with other values in place of its secrets, "+
			"so it is not known which fields hold them")
	}
}
