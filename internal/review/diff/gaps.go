package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/fleet"
)

// addApp lists an app, with its failures, and with its gap if the change may affect the app in a way that was not seen.
func (r *Report) addApp(p *pair, found differences, options Options) {
	r.Apps = append(r.Apps, App{Name: p.name, Parent: p.parentName})
	r.Placeholders = r.Placeholders || p.anySide(func(app *fleet.App) bool { return len(app.Placeholders()) > 0 })
	failures := failuresOf(p, found)
	r.Failures = append(r.Failures, failures...)
	if len(failures) > 0 && failures[0].Effect == Broken {
		r.noteOwner(p.name, p.changedFiles())
		return
	}
	reason := whyNotExamined(p, found)
	if reason == "" || !p.isTouched() {
		return
	}
	stillFails := p.after != nil && p.after.Outcome.Status.IsFailure()
	r.addGap(Gap{App: p.name, Reason: reason, Files: p.changedFiles(), Accepted: options.AcceptGaps && !stillFails})
}

func (r *Report) addGap(gap Gap) {
	r.Incomplete = append(r.Incomplete, gap)
	r.noteOwner(gap.App, gap.Files)
}

// noteOwner records that files may belong to an app which could not be examined.
func (r *Report) noteOwner(app string, files []string) {
	for _, name := range files {
		r.owners[name] = append(r.owners[name], app)
	}
}

// regroupFiles moves each file that has such an owner to the group NotExamined.
func (r *Report) regroupFiles() {
	for i, file := range r.Files {
		owners := r.owners[file.Name]
		if len(owners) == 0 {
			continue
		}
		r.Files[i].Group = fleet.NotExamined
		r.Files[i].Note = "may belong to " + phrase.SomeOf(owners, 3) + ", which could not be examined"
		if file.Group == fleet.Compared && file.Note != "read by "+phrase.SomeOf(owners, 3) {
			r.Files[i].Note += "; " + file.Note
		}
	}
}

// failuresOf returns the failure in the working tree first.
func failuresOf(p *pair, found differences) (failures []Failure) {
	if p.failsOnlyAsAssumed() {
		return nil
	}
	before, after := errorOf(p.before), errorOf(p.after)
	if found.failure != "" {
		after = found.failure
	}
	var effect Effect
	switch wasUnknown := p.before != nil && p.before.Outcome.Status == fleet.Unsupported; {
	case wasUnknown || before != "" && after != "":
		effect = StillFailing
	case after != "":
		effect = Broken
	case p.after != nil && p.after.Outcome.Status == fleet.Unsupported:
		effect = StillFailing
	case p.removesFailedApp():
		return nil
	default:
		effect = Repaired
	}
	if after != "" && after == before {
		return []Failure{{p.name, Both, effect, after}}
	}
	if after != "" {
		failures = append(failures, Failure{p.name, After, effect, after})
	}
	if before != "" {
		failures = append(failures, Failure{p.name, Before, effect, before})
	}
	return failures
}

// failsOnlyAsAssumed reports whether an app's new failure may be due to its old definition, as the new definition is not known.
func (p *pair) failsOnlyAsAssumed() bool {
	return errorOf(p.after) != "" && p.after.Origin.Assumed && errorOf(p.before) == ""
}

// removesFailedApp is false for a root file that was broken, which has no entry once it is repaired.
func (p *pair) removesFailedApp() bool {
	return p.after == nil && p.before.Kind != "" && p.before.Outcome.Status.IsFailure()
}

func errorOf(app *fleet.App) string {
	if app == nil || !app.Outcome.Status.IsFailure() {
		return ""
	}
	return app.Outcome.Reason
}

// whyNotExamined returns "" if the comparison of an app has seen all that a change can do to it.
func whyNotExamined(p *pair, found differences) string {
	if reason := errorOf(p.after); reason != "" {
		fails := "it fails"
		if p.failsOnlyAsAssumed() {
			fails = "its new definition is not known, and with its old definition it fails"
		}
		return fmt.Sprintf("%s: %.300s", fails, strings.Join(strings.Fields(reason), " "))
	}
	for _, app := range p.sides() {
		if app.Outcome.Status == fleet.Unsupported {
			return app.Outcome.Reason
		}
	}
	for _, app := range p.sides() {
		switch doubt := app.Outcome.Doubt; doubt.Kind {
		case fleet.Guessed:
			return doubt.Reason
		case fleet.Partial:
			// If the other side is known whole, the change itself is what gives the app its clusters, or takes its objects away.
			isWhole := func(app *fleet.App) bool { return app.Outcome.Doubt.Kind != fleet.Partial }
			if p.hasNewInput() && !p.anySide(isWhole) || len(app.UnseenFiles) > 0 {
				return doubt.Reason
			}
		case fleet.MayHideChanges:
			if len(app.UnseenFiles) > 0 || len(found.changes)+len(found.unknown) == 0 && !p.failed() {
				return doubt.Reason
			}
		case fleet.NoDoubt:
		}
	}
	return ""
}

// isTouched reports whether the change may affect an app.
func (p *pair) isTouched() bool {
	switch {
	case len(p.changedFiles()) > 0:
		return true
	case p.before == nil || p.after == nil || p.before.Outcome.Status != p.after.Outcome.Status:
		return true
	case p.failed() || p.after.Kind == appset.Kind:
		return p.hasNewInput()
	}
	return !p.before.Output.SameRender(p.after.Output)
}

// hasNewInput reports whether the app is added or removed, or has another spec, plugin or set of clusters.
func (p *pair) hasNewInput() bool {
	return p.before == nil || p.after == nil || p.before.InputKey() != p.after.InputKey()
}

// changedFiles returns the changed files that the app read or might read, on either side.
func (p *pair) changedFiles() []string {
	names := []string{}
	for _, app := range p.sides() {
		names = append(append(names, app.ChangedFiles...), app.UnseenFiles...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
