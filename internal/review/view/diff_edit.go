package view

import (
	"regexp"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/textdiff"
)

// maxHeading is the most characters of an edit's heading, which is the line of its parent key.
const maxHeading = 200

// edit is a few changed lines of one object.
type edit struct {
	// lines holds their indexes in the object's diff.
	lines []int
	// path names the field that holds them.
	path string
	// text shows them under their parent's key, without the indentation that they share.
	// Edits with the same text are the same edit.
	text string
	// target says what the edit replaces, and result says by what. An edit that only adds lines has no target.
	target, result string
	// unusual is a note for an edit that gives its target another result than most objects get.
	unusual string
	// folded means that the edit is shown once for all the objects that have it.
	folded bool
}

// editsIn splits a diff into runs of changed lines. A run that only gives keys new values becomes one edit for each key.
func editsIn(lines []textdiff.Line) (edits []edit) {
	headings, fields := headingsOf(lines), fieldsOf(lines)
	add := func(indexes ...int) {
		first, last := indexes[0], indexes[len(indexes)-1]
		e := newEdit(lines, indexes, headings[first])
		e.path = commonPath(fields[first], fields[last])
		edits = append(edits, e)
	}
	for i := 0; i < len(lines); i++ {
		var run []int
		for ; i < len(lines) && lines[i].Op != textdiff.Keep; i++ {
			run = append(run, i)
		}
		if !onlyChangesValues(lines, run) {
			add(run...)
			continue
		}
		half := len(run) / 2
		for j := range half {
			add(run[j], run[half+j])
		}
	}
	return edits
}

// headingsOf returns, for each line, the nearest line above that is less deep, or "". It also works inside a text, which has no fields.
func headingsOf(lines []textdiff.Line) []string {
	type heading struct {
		text  string
		depth int
	}
	headings := make([]string, len(lines))
	var open []heading
	for i, line := range lines {
		if strings.TrimSpace(line.Text) == "" {
			continue
		}
		depth := depthOf(line.Text)
		for len(open) > 0 && open[len(open)-1].depth >= depth {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			headings[i] = open[len(open)-1].text
		}
		open = append(open, heading{line.Text, depth})
	}
	return headings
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
var checksum = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^( *)\S*(?:checksum|hash)\S*: "?[0-9a-f]{32,}"?\n$`)
})

func newEdit(lines []textdiff.Line, indexes []int, heading string) edit {
	var text, removed, added strings.Builder
	indentation := indentationOf(lines[indexes[0]].Text)
	if heading != "" {
		indentation = indentationOf(heading)
		heading = shorten(strings.TrimSuffix(heading[len(indentation):], "\n"), maxHeading) + "\n"
		text.WriteString(string(textdiff.Keep) + heading)
	}
	for _, i := range indexes {
		shown := checksum().ReplaceAllString(strings.TrimPrefix(lines[i].Text, indentation), "$1(a checksum)\n")
		text.WriteString(string(lines[i].Op) + shown)
		if lines[i].Op == textdiff.Remove {
			removed.WriteString(shown)
		} else {
			added.WriteString(shown)
		}
	}
	e := edit{lines: indexes, text: text.String(), result: strings.TrimSpace(added.String())}
	if onlyChangesValues(lines, indexes) {
		e.target = heading + strings.TrimSpace(keyOf(lines[indexes[0]]))
	} else if removed.Len() > 0 {
		e.target = heading + removed.String()
	}
	return e
}
