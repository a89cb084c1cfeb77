package view

import (
	"strings"

	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/textdiff"
)

// editOfLines returns the edit that each of an object's lines is a part of, or nil for an unchanged line.
func editOfLines(o *object) []*edit {
	editOf := make([]*edit, len(o.change.Lines))
	for i := range o.edits {
		for _, line := range o.edits[i].lines {
			editOf[line] = &o.edits[i]
		}
	}
	return editOf
}

// ownHunks returns an object's diff in the unified format. A folded line appears as unchanged, with its new text.
func ownHunks(o *object) string {
	var lines []textdiff.Line
	var paths []string
	for i, e := range editOfLines(o) {
		line := o.change.Lines[i]
		switch {
		case e == nil:
		case !e.folded:
			paths = append(paths, e.path)
		case line.Op == textdiff.Remove:
			continue
		default:
			line.Op = textdiff.Keep
		}
		lines = append(lines, line)
	}
	if o.change.Action != diff.Changed {
		return textdiff.Hunks(lines)
	}
	return withPaths(textdiff.Hunks(lines), paths)
}

// withPaths ends each hunk's header with the field of its first change, where Git puts a function's name.
// There is a path for each changed line.
func withPaths(hunks string, paths []string) string {
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		switch {
		case len(paths) == 0:
		case line[0] == '@' && paths[0] != "":
			line = strings.TrimSuffix(line, "\n") + " " + paths[0] + "\n"
		case line[0] == byte(textdiff.Remove) || line[0] == byte(textdiff.Add):
			paths = paths[1:]
		}
		out.WriteString(line)
	}
	return out.String()
}
