package view

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/textdiff"
)

// section is a piece of a report: one object's diff, or an edit that several objects share.
type section struct {
	title string
	notes []string
	diff  string
	// changes are the objects that the section is about.
	changes []*diff.Change
}

// sections returns the changes as they are to be shown. Unless full is set, an edit that
// several objects share is folded: it gets one section, and is left out of each object's diff.
func sections(changes []diff.Change, full bool) (all []section) {
	edits := make([][]edit, len(changes))
	objectsWith := map[string][]*diff.Change{}
	for i := 0; !full && i < len(changes); i++ {
		c := &changes[i]
		edits[i] = editsIn(c.Lines)
		for _, e := range edits[i] {
			if objects := objectsWith[e.text]; len(objects) == 0 || objects[len(objects)-1] != c {
				objectsWith[e.text] = append(objects, c)
			}
		}
	}
	shown := map[string]bool{}
	for i := range changes {
		folded := map[int]bool{}
		for _, e := range edits[i] {
			objects := objectsWith[e.text]
			if len(objects) < 2 {
				continue
			}
			for _, line := range e.lines {
				folded[line] = true
			}
			if !shown[e.text] {
				shown[e.text] = true
				all = append(all, section{title: sharedTitle(objects), diff: e.text, changes: objects})
			}
		}
		if own := objectSection(&changes[i], folded); own.diff != "" || len(own.notes) > 0 {
			all = append(all, own)
		}
	}
	return all
}

func sharedTitle(changes []*diff.Change) string {
	var names []string
	apps := map[string]bool{}
	for _, c := range changes {
		names = append(names, c.String())
		apps[c.App] = true
	}
	return fmt.Sprintf("%s in %s of %s: %s",
		changes[0].Action, phrase.Count(len(changes), "object"), phrase.Count(len(apps), "app"), phrase.SomeOf(names, 3))
}

// objectSection shows one object. A folded line appears as unchanged, with its new text.
func objectSection(c *diff.Change, folded map[int]bool) section {
	s := section{title: c.Action.String() + " " + c.String(), diff: c.Diff, changes: []*diff.Change{c}}
	if c.RenamedFrom != "" {
		s.notes = append(s.notes, "renamed from "+c.RenamedFrom)
	}
	if c.Danger != "" {
		s.notes = append(s.notes, "warning: "+c.Danger)
	}
	if len(c.Unstable) > 0 {
		s.notes = append(s.notes, fleet.VariesNote+": "+strings.Join(c.Unstable, ", "))
	}
	if len(c.Derived) > 0 {
		s.notes = append(s.notes, diff.DerivedNote+": "+strings.Join(c.Derived, ", "))
	}
	if len(folded) == 0 {
		return s
	}
	var lines []textdiff.Line
	for i, line := range c.Lines {
		if folded[i] && line.Op == textdiff.Remove {
			continue
		}
		if folded[i] {
			line.Op = textdiff.Keep
		}
		lines = append(lines, line)
	}
	s.diff = textdiff.Hunks(lines)
	return s
}

// edit is a few changed lines of one object.
type edit struct {
	// lines holds their indexes in the object's diff.
	lines []int
	// text shows them under their parent's key, without the indentation that they share.
	// Edits with the same text are the same edit.
	text string
}

// editsIn splits a diff into runs of changed lines. A run that only gives keys new values becomes one edit for each key.
func editsIn(lines []textdiff.Line) (edits []edit) {
	for i := 0; i < len(lines); i++ {
		var run []int
		for ; i < len(lines) && lines[i].Op != textdiff.Keep; i++ {
			run = append(run, i)
		}
		if !onlyChangesValues(lines, run) {
			edits = append(edits, newEdit(lines, run))
			continue
		}
		half := len(run) / 2
		for j := range half {
			edits = append(edits, newEdit(lines, []int{run[j], run[half+j]}))
		}
	}
	return edits
}

// onlyChangesValues reports whether a run removes some keys, and then adds the same keys in the same order.
func onlyChangesValues(lines []textdiff.Line, run []int) bool {
	if len(run)%2 != 0 {
		return false
	}
	half := len(run) / 2
	for j := range half {
		removed, added := lines[run[j]], lines[run[half+j]]
		if removed.Op != textdiff.Remove || added.Op != textdiff.Add || keyOf(removed) != keyOf(added) {
			return false
		}
	}
	return true
}

func keyOf(line textdiff.Line) string {
	key, _, _ := strings.Cut(line.Text, ":")
	return key
}

// checksum matches an annotation whose only purpose is to restart pods. Its key and value tell a reviewer nothing.
var checksum = regexp.MustCompile(`(?im)^([-+] *)\S*(?:checksum|hash)\S*: "?[0-9a-f]{32,}"?$`)

func newEdit(lines []textdiff.Line, indexes []int) edit {
	var shown []textdiff.Line
	depth := depthOf(lines[indexes[0]].Text)
	for _, above := range slices.Backward(lines[:indexes[0]]) {
		if depthOf(above.Text) < depth && strings.TrimSpace(above.Text) != "" {
			shown = append(shown, textdiff.Line{Op: textdiff.Keep, Text: above.Text})
			break
		}
	}
	for _, i := range indexes {
		shown = append(shown, lines[i])
	}
	indentation := indentationOf(shown[0].Text)
	var text strings.Builder
	for _, line := range shown {
		text.WriteString(string(line.Op) + strings.TrimPrefix(line.Text, indentation))
	}
	return edit{indexes, checksum.ReplaceAllString(text.String(), "$1(a checksum)")}
}

func indentationOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " "))] }

// depthOf counts a list's dash as one more space, because a list's items have the same indentation as its key.
func depthOf(text string) int {
	depth := len(indentationOf(text))
	if strings.HasPrefix(text[depth:], "- ") {
		return depth + 1
	}
	return depth
}
