package view

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/review/diff"
)

// pageData is what the page's script gets. The script filters and draws, and leaves folding and ordering to this package.
type pageData struct {
	Revision   string        `json:"revision"`
	Alarm      string        `json:"alarm"`
	Totals     string        `json:"totals"`
	Summary    []topic       `json:"summary,omitempty"`
	Background []topic       `json:"background,omitempty"`
	Apps       []diff.App    `json:"apps,omitempty"`
	Problems   []pageProblem `json:"problems,omitempty"`
	Objects    []pageObject  `json:"objects,omitempty"`
	Sections   []pageSection `json:"sections,omitempty"`
	// Context is how many unchanged lines the page holds on each side of a change.
	Context int `json:"context"`
}

// pageProblem is an app's failure, or the reason why the app was not examined.
type pageProblem struct {
	App string `json:"app"`
	// Outcome is a diff.Effect, or "notExamined".
	Outcome string `json:"outcome"`
	Text    string `json:"text"`
}

type pageObject struct {
	ID   string `json:"id"`
	Verb string `json:"verb"`
	// Outcome is a diff.Action, or "unknown".
	Outcome string `json:"outcome"`
	App     string `json:"app"`
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Cluster string `json:"cluster,omitempty"`
	// Names is the text that a search matches, besides the changed lines.
	Names   string   `json:"names"`
	Notes   []string `json:"notes,omitempty"`
	Warning string   `json:"warning,omitempty"`
	Excerpt excerpt  `json:"excerpt"`
}

type pageSection struct {
	// ID names a section that several objects share. It is "" for the section of one object.
	ID string `json:"id,omitempty"`
	// Objects holds indexes of pageData.Objects.
	Objects []int    `json:"objects"`
	Notes   []string `json:"notes,omitempty"`
	Excerpt excerpt  `json:"excerpt,omitzero"`
}

func newPageData(d document) pageData {
	objects := d.objects
	all := sections(objects, false)
	data := pageData{
		Revision:   d.against,
		Alarm:      d.alarm,
		Totals:     d.totals,
		Summary:    d.summary,
		Background: slices.Concat(d.warningTopics(), d.background),
		Apps:       d.apps,
		Problems:   d.problems,
		Context:    contextFor(objects),
	}
	indexOf := map[*object]int{}
	for i, o := range objects {
		indexOf[o] = i
		data.Objects = append(data.Objects, newPageObject(o, data.Context))
	}
	for _, s := range all {
		data.Sections = append(data.Sections, newPageSection(s, indexOf))
	}
	return data
}

// pageProblems lists the urgent problems first.
func pageProblems(r *diff.Report) (problems []pageProblem) {
	addFailures := func(effect diff.Effect) {
		for _, line := range failures(r, effect) {
			problems = append(problems, pageProblem{line.Link.App, string(effect), line.Text})
		}
	}
	addFailures(diff.Broken)
	for _, gap := range r.Incomplete {
		problems = append(problems, pageProblem{gap.App, "notExamined", describeGap(gap)})
	}
	addFailures(diff.Repaired)
	addFailures(diff.StillFailing)
	return problems
}

func newPageObject(o *object, context int) pageObject {
	c := o.change
	shown := pageObject{
		ID:      o.id,
		Verb:    o.verb(),
		Outcome: c.Action.String(),
		App:     c.App,
		Kind:    c.Kind,
		Name:    c.Object(),
		Cluster: o.cluster,
		Names:   o.String() + ": " + c.RenamedFrom,
		Notes:   slices.Concat(unusualNotes(o.edits...), o.notes),
		Excerpt: excerptOf(o, context),
	}
	if o.unknown {
		shown.Outcome = "unknown"
	} else if len(c.Immutable) > 0 {
		shown.Warning = "immutable, so the sync will fail: " + strings.Join(c.Immutable, ", ")
	}
	return shown
}

func newPageSection(s *section, indexOf map[*object]int) pageSection {
	shown := pageSection{Notes: s.notes}
	for _, o := range s.objects {
		shown.Objects = append(shown.Objects, indexOf[o])
	}
	if len(s.objects) == 1 {
		return shown
	}
	// The id depends only on the content, so a link still works in the report of a later commit.
	first := s.objects[0]
	sum := sha256.Sum256(fmt.Append(nil, first.verb(), s.diff, s.notes))
	shown.ID = fmt.Sprintf("edit-%x", sum[:6])
	for line := range strings.Lines(s.diff) {
		shown.Excerpt.Lines = append(shown.Excerpt.Lines, strings.TrimSuffix(line, "\n"))
	}
	if s.diff != "" {
		shown.Excerpt.Hunks = []hunk{{To: len(shown.Excerpt.Lines), Fields: fieldList(first, s.paths)}}
	}
	return shown
}
