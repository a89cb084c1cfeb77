package diff

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Options say how to compare.
type Options struct {
	// Revision names the earlier side in the report.
	Revision string
	// Ignore holds the ends of the dotted paths of fields to leave out. In them, * matches any text.
	Ignore []string
}

// Compare reports how the objects of two fleets differ. The fleets must come from one call of LoadBoth.
func Compare(before, after *fleet.Fleet, options Options) (*Report, error) {
	c := newComparer(after, options.Ignore)
	pairs := pairApps(before, after)
	root, err := c.compareRootFiles(before, after)
	if err != nil {
		return nil, err
	}
	apps, err := generators.Collect(pairs, func(p *pair) ([]differences, error) {
		found, err := c.compareApp(p)
		return []differences{found}, err
	})
	if err != nil {
		return nil, err
	}

	r := &Report{Revision: options.Revision, Apps: []App{}, Changes: []Change{}, Failures: []Failure{}, Warnings: []string{}}
	r.Warnings = append(r.Warnings, after.Warnings...)
	r.Warnings = append(r.Warnings, after.Apps.Selected().Warnings()...)
	for _, found := range append([]differences{root}, apps...) {
		r.Changes = append(r.Changes, found.changes...)
		r.Warnings = append(r.Warnings, found.warnings...)
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return cmp.Compare(a.Action, b.Action) })
	for _, p := range pairs {
		if p.isReported() {
			r.addApp(p)
		}
	}
	return r, nil
}

func (r *Report) addApp(p *pair) {
	r.Apps = append(r.Apps, App{Name: p.name, Parent: p.parentName})
	for _, app := range p.sides() {
		r.Placeholders = r.Placeholders || len(app.Placeholders()) > 0
	}
	if p.parentFailed {
		r.Warnings = append(r.Warnings, p.name+": is not compared, as what defines it could not be rendered on one side")
	}
	before, after := problemOf(p.before), problemOf(p.after)
	if after != "" && after == before {
		r.Failures = append(r.Failures, Failure{p.name, Both, Broken, after})
		return
	}
	if after != "" {
		r.Failures = append(r.Failures, Failure{p.name, After, Broken, after})
	}
	if before != "" {
		r.Failures = append(r.Failures, Failure{p.name, Before, Broken, before})
	}
}

func problemOf(app *fleet.App) string {
	if app == nil {
		return ""
	}
	return app.Outcome.Problem
}
