package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
)

// Diff shows a report as "text", "markdown", "json" or "html". Unless full
// is set, text and Markdown show an edit that several objects share only once.
func Diff(r *diff.Report, format string, full bool, style Style) []byte {
	switch format {
	case "markdown":
		return diffMarkdown(r, full)
	case "json":
		return indentedJSON(r)
	case "html":
		return diffPage(r)
	}
	return diffText(r, full, style)
}

func totals(r *diff.Report) string {
	counts := map[diff.Action]int{}
	for _, c := range r.Changes {
		counts[c.Action]++
	}
	text := fmt.Sprintf("%d deleted, %d changed, %d added", counts[diff.Deleted], counts[diff.Changed], counts[diff.Added])
	failedApps := map[string]bool{}
	for _, f := range r.Failures {
		failedApps[f.App] = true
	}
	if len(failedApps) > 0 {
		text += "; " + phrase.Count(len(failedApps), "app") + " failed"
	}
	return text
}

// topic is a part of the summary.
type topic struct {
	Title  string   `json:"title"`
	Urgent bool     `json:"urgent"`
	Lines  []string `json:"lines"`
}

// summary returns what a reviewer should know before reading any diff.
func summary(r *diff.Report) []topic {
	var failures, placeholders []string
	for _, f := range r.Failures {
		failures = append(failures, r.Describe(f))
	}
	if r.Placeholders {
		placeholders = []string{"encrypted values were not opened, and have stand-ins"}
	}
	topics := []topic{
		{Title: "Apps", Lines: changedApps(r.Changes)},
		{Title: "Failed", Lines: failures, Urgent: true},
		{Title: "Deleted", Lines: deletions(r.Changes), Urgent: true},
		{Title: "Immutable fields, which will fail the sync", Lines: immutableFields(r.Changes), Urgent: true},
		{Title: "Images", Lines: images(r.Changes)},
		{Title: "Placeholders", Lines: placeholders},
	}
	return slices.DeleteFunc(topics, func(t topic) bool { return len(t.Lines) == 0 })
}

func changedApps(changes []diff.Change) []string {
	if len(changes) == 0 {
		return nil
	}
	var apps []string
	for _, c := range changes {
		apps = append(apps, c.App)
	}
	slices.Sort(apps)
	return []string{phrase.SomeOf(slices.Compact(apps), 12)}
}

// deletions lists the dangerous deletions first.
func deletions(changes []diff.Change) (lines []string) {
	for _, c := range changes {
		if c.Danger != "" {
			lines = slices.Insert(lines, 0, c.String()+": "+c.Danger)
		} else if c.Action == diff.Deleted {
			lines = append(lines, c.String())
		}
	}
	return lines
}

func immutableFields(changes []diff.Change) (lines []string) {
	for _, c := range changes {
		if len(c.Immutable) > 0 {
			lines = append(lines, c.String()+": "+strings.Join(c.Immutable, ", "))
		}
	}
	return lines
}

func images(changes []diff.Change) (lines []string) {
	var order []diff.ImageChange
	objects := map[diff.ImageChange][]string{}
	for _, c := range changes {
		for _, image := range c.Images {
			if objects[image] == nil {
				order = append(order, image)
			}
			objects[image] = append(objects[image], c.String())
		}
	}
	for _, image := range order {
		lines = append(lines, fmt.Sprintf("%s → %s in %s", image.From, image.To, phrase.SomeOf(objects[image], 1)))
	}
	return lines
}
