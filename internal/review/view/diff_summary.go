package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
)

// topic is a part of the summary.
type topic struct {
	Title  string  `json:"title"`
	Urgent bool    `json:"urgent"`
	Lines  []entry `json:"lines"`
}

// entry is a line of a topic.
type entry struct {
	Text string `json:"text"`
	Link link   `json:"link,omitzero"`
}

// link holds the filters with which the page shows what an entry is about.
type link struct {
	App    string `json:"app,omitempty"`
	Object string `json:"object,omitempty"`
	Search string `json:"search,omitempty"`
}

// The limits of a brief list: its names or lines, and the characters of an error.
const (
	briefList  = 10
	briefError = 200
)

// summary returns what a reviewer should know before reading any diff.
func summary(r *diff.Report, objects []*object, full bool) []topic {
	certain := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.unknown })
	return withLines(
		topic{Title: "Broken by this change", Lines: failures(r, diff.Broken), Urgent: true},
		topic{Title: "Not examined, so the review is incomplete", Lines: unexamined(r), Urgent: true},
		topic{Title: "Deleted", Lines: deletions(certain), Urgent: true},
		topic{Title: "Immutable fields, which will fail the sync", Lines: immutableFields(certain), Urgent: true},
		topic{Title: "Images", Lines: images(certain)},
		topic{Title: "May change, depending on encrypted values", Lines: brief(unknowns(objects), full)},
		topic{Title: "Repaired", Lines: brief(failures(r, diff.Repaired), full)},
	)
}

// background returns the topics that matter less than the diffs.
func background(r *diff.Report, full bool) []topic {
	var placeholders []string
	if r.Placeholders {
		placeholders = []string{"encrypted values were not opened, and have placeholders"}
	}
	topics := withLines(
		topic{Title: "Already failing", Lines: stillFailing(r, full)},
		topic{Title: "Placeholders", Lines: entries(placeholders)},
		topic{Title: "Assumptions", Lines: entries(r.Assumptions)},
	)
	return append(topics, fileTopics(r, full)...)
}

// stillFailing gives only the names of more than a few apps, since every report would repeat their errors.
func stillFailing(r *diff.Report, full bool) []entry {
	const few = 3
	lines := failures(r, diff.StillFailing)
	if full || len(lines) <= few {
		return brief(lines, full)
	}
	apps := slices.Compact(failedApps(r, diff.StillFailing))
	return []entry{{Text: phrase.SomeOf(apps, briefList) + "; --full shows the errors"}}
}

func changedApps(changes []diff.Change) []topic {
	if len(changes) == 0 {
		return nil
	}
	var apps []string
	for _, c := range changes {
		apps = append(apps, c.App)
	}
	return []topic{{Title: "Apps", Lines: []entry{{Text: phrase.SomeOf(distinct(apps), 12)}}}}
}

func withLines(topics ...topic) []topic {
	return slices.DeleteFunc(topics, func(t topic) bool { return len(t.Lines) == 0 })
}

func entries(texts []string) (lines []entry) {
	for _, text := range texts {
		lines = append(lines, entry{Text: text})
	}
	return lines
}

// brief keeps the start of the first few entries, unless full is set.
func brief(all []entry, full bool) (lines []entry) {
	if full {
		return all
	}
	for _, line := range all[:min(len(all), briefList)] {
		line.Text = shorten(strings.Join(strings.Fields(line.Text), " "), briefError)
		lines = append(lines, line)
	}
	if len(all) > briefList {
		lines = append(lines, entry{Text: fmt.Sprintf("and %d more", len(all)-briefList)})
	}
	return lines
}

func failures(r *diff.Report, effect diff.Effect) (lines []entry) {
	for _, f := range r.Failures {
		if f.Effect == effect {
			lines = append(lines, entry{r.Describe(f), link{App: f.App}})
		}
	}
	return lines
}

func unexamined(r *diff.Report) (lines []entry) {
	for _, gap := range r.Incomplete {
		lines = append(lines, entry{describeGap(gap), link{App: gap.App}})
	}
	return lines
}

func describeGap(gap diff.Gap) string {
	if gap.Accepted {
		return gap.String() + " (accepted by --skip-unsupported)"
	}
	return gap.String()
}

// deletions lists the dangerous deletions first.
func deletions(objects []*object) []entry {
	var dangerous, others []entry
	for _, o := range objects {
		if o.change.Danger != "" {
			dangerous = append(dangerous, entry{o.String() + ": " + o.change.Danger, link{Object: o.id}})
		} else if o.change.Action == diff.Deleted {
			others = append(others, entry{o.String(), link{Object: o.id}})
		}
	}
	return append(dangerous, others...)
}

func unknowns(objects []*object) (lines []entry) {
	for _, o := range objects {
		if o.unknown {
			lines = append(lines, entry{o.String(), link{Object: o.id}})
		}
	}
	return lines
}

func immutableFields(objects []*object) (lines []entry) {
	for _, o := range objects {
		if fields := o.change.Immutable; len(fields) > 0 {
			lines = append(lines, entry{o.String() + ": " + strings.Join(fields, ", "), link{Object: o.id}})
		}
	}
	return lines
}

// images lists the rarest change of an image first.
func images(objects []*object) (lines []entry) {
	var order []diff.ImageChange
	users := map[diff.ImageChange][]string{}
	for _, o := range objects {
		for _, image := range o.change.Images {
			if users[image] == nil {
				order = append(order, image)
			}
			users[image] = append(users[image], o.String())
		}
	}
	slices.SortStableFunc(order, func(a, b diff.ImageChange) int { return len(users[a]) - len(users[b]) })
	for _, image := range order {
		text := fmt.Sprintf("%s → %s in %s", image.From, image.To, phrase.SomeOf(users[image], 1))
		lines = append(lines, entry{text, link{Search: image.From + " " + image.To}})
	}
	return lines
}
