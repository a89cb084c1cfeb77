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
	// AcceptGaps keeps an app that a dry run cannot examine from failing the command, unless the app is at fault.
	AcceptGaps bool
}

// Compare reports how the objects of two fleets differ. The fleets must come from one call of LoadBoth.
func Compare(before, after *fleet.Fleet, options Options) *Report {
	ignore := compileIgnored(options.Ignore)
	pairs := pairApps(before, after)
	apps, _ := generators.Collect(pairs, func(p *pair) ([]differences, error) { return []differences{compareApp(p, ignore)}, nil })

	r := &Report{
		Revision: options.Revision, Apps: []App{}, Changes: []Change{}, Unknown: []Change{}, Failures: []Failure{}, Incomplete: []Gap{},
		Files:       append([]fleet.ChangedFile{}, after.ChangedFiles...),
		Assumptions: append([]string{}, after.Assumptions...),
		Warnings:    append([]string{}, after.Warnings...),
		owners:      map[string][]string{},
	}
	warnings := after.Apps.Selected().Warnings()
	for _, found := range append([]differences{compareRootFiles(before, after, ignore)}, apps...) {
		r.Changes = append(r.Changes, found.changes...)
		r.Unknown = append(r.Unknown, found.unknown...)
		warnings = append(warnings, found.warnings...)
	}
	for _, changes := range [][]Change{r.Changes, r.Unknown} {
		slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Action, b.Action) })
	}
	for i, p := range pairs {
		if p.isReported() {
			r.addApp(p, apps[i], options)
		}
		if p.isReported() && p.removesFailedApp() {
			warnings = append(warnings, fleet.Warning{App: p.name, Text: "is removed; it failed before, so its objects are not known"})
		}
	}
	for _, name := range after.UnclearFiles {
		const reason = "it mentions an app, but is a template, a patch or encrypted, and no app reads it; " +
			"give --app the app that applies it, or its output"
		r.addGap(Gap{App: name, Reason: reason, Files: []string{name}, Accepted: options.AcceptGaps})
	}
	r.Warnings = append(r.Warnings, fleet.Messages(warnings)...)
	r.regroupFiles()
	r.Status = r.status(slices.ContainsFunc(pairs, func(p *pair) bool { return p.isReported() && p.removesFailedApp() }))
	return r
}

func (r *Report) status(removesFailedApp bool) Status {
	hasEffect := func(effect Effect) bool {
		return slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.Effect == effect })
	}
	switch {
	case hasEffect(Broken):
		return StatusBroken
	case len(r.Incomplete) > 0:
		return StatusIncomplete
	case len(r.Changes)+len(r.Unknown) > 0 || hasEffect(Repaired) || removesFailedApp:
		return StatusChanged
	}
	return StatusUnchanged
}
