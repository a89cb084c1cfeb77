package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
)

// Diff shows a report as "text", "markdown", "json" or "html". Unless full is set, text and
// Markdown show an edit that several objects share only once, and shorten the lists of files.
func Diff(r *diff.Report, format string, full bool, style Style) []byte {
	if format == "json" {
		return indentedJSON(r)
	}
	if format == "text" && isQuiet(r) && !full {
		return nil
	}
	objects := objectsOf(r.Changes, r.Unknown)
	listsAll := full || format == "html"
	return document{
		command: "diff", against: r.Revision, alarm: alarm(r), totals: totals(r),
		overview: changedApps(r.Changes), summary: summary(r, objects, listsAll), background: background(r, listsAll),
		warnings: r.Warnings, objects: objects, apps: r.Apps, problems: pageProblems(r),
	}.layOut(format, full, style)
}

// isQuiet reports whether the text view is empty, which scripts take to mean that nothing changes.
func isQuiet(r *diff.Report) bool {
	return r.Status != diff.StatusChanged && alarm(r) == "" && len(r.Changes)+len(r.Unknown)+len(r.Failures) == 0
}

// alarm returns "BROKEN", "INCOMPLETE" or both, for a report whose totals do not tell the whole result. Otherwise it returns "".
func alarm(r *diff.Report) string {
	var words []string
	if r.Status == diff.StatusBroken || countFailed(r, diff.Broken) > 0 {
		words = append(words, "BROKEN")
	}
	if r.Status == diff.StatusIncomplete || len(r.Incomplete) > 0 {
		words = append(words, "INCOMPLETE")
	}
	return strings.Join(words, " and ")
}

func totals(r *diff.Report) string {
	counts := map[diff.Action]int{}
	for _, c := range r.Changes {
		counts[c.Action]++
	}
	text := fmt.Sprintf("%d deleted, %d changed, %d added", counts[diff.Deleted], counts[diff.Changed], counts[diff.Added])
	add := func(n int, noun, outcome string) {
		if n > 0 {
			text += "; " + phrase.Count(n, noun) + " " + outcome
		}
	}
	add(len(r.Unknown), "object", "may change")
	add(countFailed(r, diff.Broken), "app", "failed")
	add(countUnexamined(r), "app", "not examined")
	add(countFailed(r, diff.Repaired), "app", "repaired")
	add(countFailed(r, diff.StillFailing), "app", "already failing")
	return text
}

// countFailed counts apps and not failures, because an app may have a failure on each side.
func countFailed(r *diff.Report, effect diff.Effect) int { return len(distinct(failedApps(r, effect))) }

// failedApps returns the app of each failure that has this effect, in the report's order.
func failedApps(r *diff.Report, effect diff.Effect) (apps []string) {
	for _, f := range r.Failures {
		if f.Effect == effect {
			apps = append(apps, f.App)
		}
	}
	return apps
}

func countUnexamined(r *diff.Report) int {
	var apps []string
	for _, gap := range r.Incomplete {
		apps = append(apps, gap.App)
	}
	return len(distinct(apps))
}

// distinct sorts names, and drops the repeats.
func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// shorten cuts text after a number of characters, and marks the cut.
func shorten(text string, most int) string {
	for at := range text {
		if most == 0 {
			return text[:at] + "…"
		}
		most--
	}
	return text
}
