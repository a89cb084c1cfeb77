// Package diff compares two fleets, and reports the objects that differ. It does no I/O.
package diff

import (
	"cmp"
	"errors"
	"fmt"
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

// Report is what a comparison found. Its lists are never nil, so that its JSON has no nulls.
type Report struct {
	Revision string `json:"revision"`
	// Placeholders means that encrypted values were replaced by placeholders.
	Placeholders bool      `json:"placeholders"`
	Apps         []App     `json:"apps"`
	Changes      []Change  `json:"changes"`
	Failures     []Failure `json:"failures"`
	Warnings     []string  `json:"warnings"`
}

// App is an app that was compared.
type App struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
}

// Failure is an app that could not be rendered.
type Failure struct {
	App   string `json:"app"`
	Side  Side   `json:"side"`
	Error string `json:"error"`
}

// Side says where an app failed.
type Side string

// The sides.
const (
	Before Side = "before"
	After  Side = "after"
	Both   Side = "both"
)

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
		r.Failures = append(r.Failures, Failure{p.name, Both, after})
		return
	}
	if after != "" {
		r.Failures = append(r.Failures, Failure{p.name, After, after})
	}
	if before != "" {
		r.Failures = append(r.Failures, Failure{p.name, Before, before})
	}
}

func problemOf(app *fleet.App) string {
	if app == nil {
		return ""
	}
	return app.Outcome.Problem
}

// Describe returns a failure as one message.
func (r *Report) Describe(f Failure) string {
	where := map[Side]string{Before: "at " + r.Revision, After: "in the working tree", Both: "on both sides"}
	return fmt.Sprintf("%s, %s: %s", f.App, where[f.Side], f.Error)
}

// Err names every app that failed, with its side.
func (r *Report) Err() error {
	var problems []error
	for _, f := range r.Failures {
		problems = append(problems, errors.New(r.Describe(f)))
	}
	return errors.Join(problems...)
}
