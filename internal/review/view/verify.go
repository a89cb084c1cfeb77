package view

import (
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
)

// Verify shows a verification in the formats of Diff.
func Verify(v *diff.Verification, format string, full bool, style Style) []byte {
	if format == "json" {
		return indentedJSON(v)
	}
	d := document{
		command: "verify", against: v.Against, totals: verifiedTotals(v), totalsFirst: true,
		warnings: v.Warnings, objects: objectsOf(v.Changes, v.Unknown),
	}
	if v.Result == diff.NotCompared {
		d.alarm = "INCOMPLETE"
	}
	var notCompared []entry
	for _, app := range v.Apps {
		d.apps = append(d.apps, app.App)
		if app.Result == diff.NotCompared {
			text := app.Name + ": " + app.Reason
			if app.Accepted {
				text += " (accepted by --skip-unsupported)"
			}
			notCompared = append(notCompared, entry{text, link{App: app.Name}})
			d.problems = append(d.problems, pageProblem{app.Name, "notExamined", text})
		}
	}
	listsAll := full || format == "html"
	certain := slices.DeleteFunc(slices.Clone(d.objects), func(o *object) bool { return o.unknown })
	pruned := slices.DeleteFunc(slices.Clone(certain), func(o *object) bool { return !o.change.IsPruned() })
	d.summary = withLines(
		topic{Title: "Would be pruned", Lines: deletions(pruned), Urgent: true},
		topic{Title: "Would restart", Lines: restarts(certain), Urgent: true},
		topic{Title: "Immutable fields, which would fail the sync", Lines: immutableFields(certain), Urgent: true},
		topic{Title: "Could not be compared", Lines: notCompared, Urgent: true},
		topic{Title: "Apps that differ", Lines: differingApps(v, listsAll)},
		topic{Title: "Images", Lines: images(certain)},
	)
	d.background = withLines(
		topic{Title: "Compared by their keys alone, as Argo CD masks their values", Lines: maskedSecrets(v, listsAll)},
		topic{Title: "Left out of the comparison", Lines: brief(unverified(v), listsAll)},
	)
	return d.layOut(format, full, style)
}

func verifiedTotals(v *diff.Verification) string {
	text := fmt.Sprintf("%d of %s equal", len(v.With(diff.Equal)), phrase.Count(len(v.Apps), "app"))
	if n := len(v.With(diff.Different)); n > 0 {
		text += fmt.Sprintf(", %d different", n)
	}
	if n := len(v.With(diff.NotCompared)); n > 0 {
		text += fmt.Sprintf(", %d not compared", n)
	}
	if len(v.Changes) == 0 {
		return text
	}
	var pruned, restarted int
	for _, c := range v.Changes {
		if c.IsPruned() {
			pruned++
		}
		if c.Restarts {
			restarted++
		}
	}
	return fmt.Sprintf("%s; %s would be pruned, %s would restart", text, phrase.Count(pruned, "object"), phrase.Count(restarted, "workload"))
}

func restarts(objects []*object) (lines []entry) {
	for _, o := range objects {
		if o.change.Restarts {
			lines = append(lines, entry{o.String(), link{Object: o.id}})
		}
	}
	return lines
}

func differingApps(v *diff.Verification, full bool) []entry {
	var names []string
	for _, app := range v.With(diff.Different) {
		names = append(names, app.Name)
	}
	return oneLineOf(names, full)
}

func maskedSecrets(v *diff.Verification, full bool) []entry {
	var names []string
	for _, app := range v.Apps {
		for _, secret := range app.MaskedSecrets {
			names = append(names, secret+" ("+app.Name+")")
		}
	}
	return oneLineOf(names, full)
}

// oneLineOf lists the first few names. With full, each name has its own line.
func oneLineOf(names []string, full bool) []entry {
	if full || len(names) == 0 {
		return entries(names)
	}
	return []entry{{Text: phrase.SomeOf(names, briefList)}}
}

func unverified(v *diff.Verification) (lines []entry) {
	for _, app := range v.Apps {
		for _, text := range app.Unverified {
			lines = append(lines, entry{app.Name + ": " + text, link{App: app.Name}})
		}
	}
	return lines
}
