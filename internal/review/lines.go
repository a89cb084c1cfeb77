package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// line is one of a diff's. Its op is ' ', '-' or '+', and its text ends in a newline.
type line struct {
	op   byte
	text string
	// old and now count the lines before it on each side.
	old, now int
}

// contextLines stand around each change.
const contextLines = 3

// diffLines returns all the lines of both texts, with the fewest marked as changed.
func diffLines(a, b string) (lines []line) {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // With a time limit, it takes short cuts.
	x, y, _ := differ.DiffLinesToRunes(a, b)
	olds, nows := slices.Collect(strings.Lines(a)), slices.Collect(strings.Lines(b))
	var old, now int
	for _, d := range differ.DiffMainRunes(x, y, false) {
		for range utf8.RuneCountInString(d.Text) {
			switch d.Type {
			case diffmatchpatch.DiffDelete:
				lines, old = append(lines, line{'-', olds[old], old, now}), old+1
			case diffmatchpatch.DiffInsert:
				lines, now = append(lines, line{'+', nows[now], old, now}), now+1
			case diffmatchpatch.DiffEqual:
				lines, old, now = append(lines, line{' ', nows[now], old, now}), old+1, now+1
			}
		}
	}
	return lines
}

// hunks returns the changed lines and those near them, in the unified format.
func hunks(lines []line) string {
	var out strings.Builder
	for i := 0; i < len(lines); i++ {
		if lines[i].op == ' ' {
			continue
		}
		start, last := max(0, i-contextLines), i
		for ; i < len(lines) && i-last <= 2*contextLines+1; i++ {
			if lines[i].op != ' ' {
				last = i
			}
		}
		hunk := lines[start:min(len(lines), last+contextLines+1)]
		span := func(before int, other byte) string {
			n := len(slices.DeleteFunc(slices.Clone(hunk), func(l line) bool { return l.op == other }))
			return fmt.Sprintf("%d,%d", before+min(n, 1), n)
		}
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(hunk[0].old, '+'), span(hunk[0].now, '-'))
		for _, l := range hunk {
			out.WriteString(string(l.op) + l.text)
		}
		i = last
	}
	return out.String()
}
