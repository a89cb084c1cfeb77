package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// section is a piece of a report: an object's diff, or an edit that several objects share.
type section struct {
	title string
	notes []string
	diff  string
	// changes are the objects that it is about.
	changes []*Change
}

// edit is a few changed lines of one object, by their places in its diff.
type edit struct {
	at []int
	// text shows them under their parent's key, without the indent that they share.
	text string
}

func keyIn(l line) string { key, _, _ := strings.Cut(l.text, ":"); return key }

// indentOf counts a list's dash as one step in, as its items stand at their key's indent.
func indentOf(text string) int {
	rest := strings.TrimLeft(text, " ")
	if strings.HasPrefix(rest, "- ") {
		return len(text) - len(rest) + 1
	}
	return len(text) - len(rest)
}

// editsIn splits a diff into runs of changed lines, and a run that only gives keys new values into one edit a key.
func editsIn(lines []line) (edits []edit) {
	for i := 0; i < len(lines); i++ {
		var run []int
		for ; i < len(lines) && lines[i].op != ' '; i++ {
			run = append(run, i)
		}
		half := len(run) / 2
		byKey := len(run)%2 == 0
		for j := 0; byKey && j < half; j++ {
			old, now := lines[run[j]], lines[run[half+j]]
			byKey = old.op == '-' && now.op == '+' && keyIn(old) == keyIn(now)
		}
		if !byKey {
			edits = append(edits, newEdit(lines, run))
		}
		for j := 0; byKey && j < half; j++ {
			edits = append(edits, newEdit(lines, []int{run[j], run[half+j]}))
		}
	}
	return edits
}

func newEdit(lines []line, at []int) edit {
	var shown []line
	for _, l := range slices.Backward(lines[:at[0]]) {
		if indentOf(l.text) < indentOf(lines[at[0]].text) && strings.TrimSpace(l.text) != "" {
			shown = append(shown, line{op: ' ', text: l.text})
			break
		}
	}
	for _, i := range at {
		shown = append(shown, lines[i])
	}
	shared := shown[0].text[:len(shown[0].text)-len(strings.TrimLeft(shown[0].text, " "))]
	var text strings.Builder
	for _, l := range shown {
		text.WriteString(string(l.op) + strings.TrimPrefix(l.text, shared))
	}
	return edit{at, text.String()}
}

// checksum matches an annotation that only restarts pods. Its key and value say nothing to a reviewer.
var checksum = regexp.MustCompile(`(?im)^([-+] *)\S*(?:checksum|hash)\S*: "?[0-9a-f]{32,}"?$`)

func (e edit) signature() string { return checksum.ReplaceAllString(e.text, "$1(a checksum)") }

// sections returns the changes as they are to be shown. Unless full, an edit that several objects share stands once.
func (r *Report) sections(full bool) (sections []section) {
	sharers, edits := map[string][]*Change{}, make([][]edit, len(r.Changes))
	for i := range r.Changes {
		if !full {
			edits[i] = editsIn(r.Changes[i].lines)
		}
		for _, e := range edits[i] {
			if all := sharers[e.signature()]; len(all) == 0 || all[len(all)-1] != &r.Changes[i] {
				sharers[e.signature()] = append(all, &r.Changes[i])
			}
		}
	}
	shown := map[string]bool{}
	for i := range r.Changes {
		c, folded := &r.Changes[i], map[int]bool{}
		for _, e := range edits[i] {
			signature := e.signature()
			all := sharers[signature]
			if len(all) < 2 {
				continue
			}
			for _, at := range e.at {
				folded[at] = true
			}
			if !shown[signature] {
				shown[signature] = true
				sections = append(sections, section{title: sharedTitle(all), diff: signature, changes: all})
			}
		}
		if own := c.section(folded); own.diff != "" || len(own.notes) > 0 {
			sections = append(sections, own)
		}
	}
	return sections
}

func sharedTitle(all []*Change) string {
	var names []string
	apps := map[string]bool{}
	for _, c := range all {
		names, apps[c.App] = append(names, c.String()), true
	}
	return fmt.Sprintf("%s in %s of %s: %s", all[0].Action, count(len(all), "object"), count(len(apps), "app"), someOf(names, 3))
}

// section shows the lines that are folded as they are after the change.
func (c *Change) section(folded map[int]bool) section {
	s := section{title: c.Action.String() + " " + c.String(), diff: c.Diff, changes: []*Change{c}}
	if c.RenamedFrom != "" {
		s.notes = append(s.notes, "renamed from "+c.RenamedFrom)
	}
	if c.Danger != "" {
		s.notes = append(s.notes, "warning: "+c.Danger)
	}
	if len(c.Unstable) > 0 {
		s.notes = append(s.notes, unstableNote+": "+strings.Join(c.Unstable, ", "))
	}
	if len(folded) > 0 {
		var lines []line
		for i, l := range c.lines {
			if folded[i] && l.op == '+' {
				l.op = ' '
			}
			if !folded[i] || l.op != '-' {
				lines = append(lines, l)
			}
		}
		s.diff = hunks(lines)
	}
	return s
}
