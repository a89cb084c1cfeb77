package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Verification is what a comparison of two renderers found. A change leads from the other
// renderer's object to slipway's. Its lists are never nil, so that its JSON has no nulls.
type Verification struct {
	// Against names the other renderer.
	Against string        `json:"against"`
	Result  Result        `json:"result"`
	Apps    []VerifiedApp `json:"apps"`
	Changes []Change      `json:"changes"`
	// Unknown holds the objects that may differ or may not, depending on values that were left encrypted.
	Unknown  []Change `json:"unknown"`
	Warnings []string `json:"warnings"`
}

// Result sums up the comparison of one app, or of all.
type Result string

// The results, from the best to the worst.
const (
	Equal       Result = "equal"
	Different   Result = "different"
	NotCompared Result = "notCompared"
)

// VerifiedApp is the comparison of one app.
type VerifiedApp struct {
	App
	Result Result `json:"result"`
	// Reason says why the app could not be compared whole. Changes still has the differences that were seen.
	Reason string `json:"reason,omitempty"`
	// Accepted means that --skip-unsupported keeps the Reason from failing the command.
	Accepted bool `json:"accepted,omitempty"`
	// MaskedSecrets names the Secrets of which only the keys were compared.
	MaskedSecrets []string `json:"maskedSecrets,omitempty"`
	// Unverified names what else was left out of the comparison, such as random values.
	Unverified []string `json:"unverified,omitempty"`
}

// Verify reports how the objects of two renderers differ. Options.Revision names the other renderer.
func Verify(renders *fleet.Renders, options Options) *Verification {
	ignore := compileIgnored(options.Ignore)
	pairs := pairApps(renders.Theirs, renders.Ours)
	hasFailed := map[string]bool{}
	// isOrphan means that an app is on one side only because its parent failed on the other.
	isOrphan := func(p *pair) bool { return len(p.sides()) == 1 && hasFailed[p.parentName] }
	// Parents come first, so the children of an orphan become orphans too.
	for _, p := range pairs {
		hasFailed[p.name] = p.failed() || isOrphan(p)
	}
	pairs = slices.DeleteFunc(pairs, func(p *pair) bool { return !p.isReported() })
	compared, _ := generators.Collect(pairs, func(p *pair) ([]differences, error) { return []differences{compareApp(p, ignore)}, nil })

	v := &Verification{Against: options.Revision, Apps: []VerifiedApp{}, Changes: []Change{}, Unknown: []Change{}}
	var warnings []fleet.Warning
	for i, p := range pairs {
		found := compared[i]
		app := verifiedApp(p, found, options)
		if isOrphan(p) {
			app.Result, app.Reason, found = NotCompared, "its parent was not rendered on both sides", differences{}
		}
		v.Apps = append(v.Apps, app)
		v.Changes, v.Unknown = append(v.Changes, found.changes...), append(v.Unknown, found.unknown...)
		warnings = append(warnings, found.warnings...)
		for _, text := range p.latest().Outcome.Warnings {
			warnings = append(warnings, fleet.Warning{App: p.name, Text: text})
		}
	}
	for _, skipped := range renders.Skipped {
		v.Apps = append(v.Apps, VerifiedApp{App: App{Name: skipped.App}, Result: NotCompared, Reason: skipped.Text})
	}
	slices.SortStableFunc(v.Changes, func(a, b Change) int { return cmp.Compare(a.Action, b.Action) })
	v.Warnings = append(append([]string{}, renders.Ours.Warnings...), fleet.Messages(warnings)...)
	v.Result = v.sumUp()
	return v
}

func verifiedApp(p *pair, found differences, options Options) VerifiedApp {
	outcome := p.latest().Outcome
	app := VerifiedApp{App: App{p.name, p.parentName}, Result: Equal, MaskedSecrets: outcome.MaskedSecrets, Unverified: outcome.Unverified}
	if len(found.changes) > 0 {
		app.Result = Different
	}
	switch theirs, ours := errorOf(p.before), cmp.Or(errorOf(p.after), found.failure); {
	case ours != "" && ours == theirs:
		app.Reason = "it fails on both sides: " + ours
	case ours != "" && theirs != "":
		app.Reason = fmt.Sprintf("it fails in slipway: %s\n%s gives no manifests either: %s", ours, options.Revision, theirs)
	case ours != "":
		app.Reason = "it fails in slipway: " + ours
	case theirs != "":
		app.Reason = fmt.Sprintf("%s gives no manifests: %s", options.Revision, theirs)
	default:
		app.Reason = whyUncertain(p, found)
		app.Accepted = app.Reason != "" && options.AcceptGaps
	}
	if app.Reason != "" {
		app.Result = NotCompared
	}
	return app
}

// whyUncertain returns "" if the comparison of an app that did not fail has seen all of the app.
func whyUncertain(p *pair, found differences) string {
	for _, app := range p.sides() {
		switch o := app.Outcome; {
		case o.Status == fleet.Unsupported:
			return o.Reason
		case o.Doubt.Kind == fleet.Guessed || o.Doubt.Kind == fleet.Partial:
			return o.Doubt.Reason
		}
	}
	if len(found.unknown) > 0 {
		return found.unknown[0].Object() + " may differ, depending on values that were left encrypted"
	}
	return ""
}

func (v *Verification) sumUp() Result {
	switch {
	case v.Err() != nil:
		return NotCompared
	case len(v.Changes) > 0:
		return Different
	}
	return Equal
}

// With returns the apps that have a result.
func (v *Verification) With(result Result) []VerifiedApp {
	return slices.DeleteFunc(slices.Clone(v.Apps), func(app VerifiedApp) bool { return app.Result != result })
}

// Err names the first app that could not be compared. If no app at all was compared, nothing is accepted.
func (v *Verification) Err() error {
	apps := v.With(NotCompared)
	if len(apps) < len(v.Apps) {
		apps = slices.DeleteFunc(apps, func(app VerifiedApp) bool { return app.Accepted })
	}
	if len(apps) == 0 {
		return nil
	}
	first := fmt.Errorf("%s could not be compared: %s", apps[0].Name, apps[0].Reason)
	if len(apps) == 1 {
		return first
	}
	return errors.Join(first, fmt.Errorf("the report names %s that could not be compared", phrase.Count(len(apps), "app")))
}
