// Package textdiff compares two texts line by line, and prints unified hunks.
package textdiff

import (
	"fmt"
	"slices"
	"strings"
)

// Line is one line of a diff.
type Line struct {
	Op Op
	// Text ends in a newline.
	Text string
	// before and after count the lines above this line, on each side.
	before, after int
}

// Op says which sides have a line. It is the line's first character in the unified format.
type Op byte

// The ops.
const (
	Keep   Op = ' '
	Remove Op = '-'
	Add    Op = '+'
)

// contextLines is how many unchanged lines are shown on each side of a change.
const contextLines = 3

// Lines returns all the lines of both texts, in a time that is linear in their length. The fewest
// possible are marked as changed, unless the texts pass the limits maxEdits or maxLines.
func Lines(before, after string) (lines []Line) {
	oldLines, newLines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var oldAt, newAt int
	changeUpTo := func(end position) {
		for ; oldAt < end.before; oldAt++ {
			lines = append(lines, Line{Remove, oldLines[oldAt], oldAt, newAt})
		}
		for ; newAt < end.after; newAt++ {
			lines = append(lines, Line{Add, newLines[newAt], oldAt, newAt})
		}
	}
	for _, kept := range keptLines(number(oldLines, newLines)) {
		changeUpTo(kept)
		lines = append(lines, Line{Keep, newLines[newAt], oldAt, newAt})
		oldAt++
		newAt++
	}
	changeUpTo(position{len(oldLines), len(newLines)})
	return lines
}

// Hunks returns the changed lines and those near them, in the unified format.
func Hunks(lines []Line) string {
	var out strings.Builder
	for i := 0; i < len(lines); i++ {
		if lines[i].Op == Keep {
			continue
		}
		start, lastChange := max(0, i-contextLines), i
		for ; i < len(lines) && i-lastChange <= 2*contextLines+1; i++ {
			if lines[i].Op != Keep {
				lastChange = i
			}
		}
		hunk := lines[start:min(len(lines), lastChange+contextLines+1)]
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(hunk, hunk[0].before, Remove), lineRange(hunk, hunk[0].after, Add))
		for _, line := range hunk {
			out.WriteString(string(line.Op) + line.Text)
		}
		i = lastChange
	}
	return out.String()
}

// lineRange returns "START,COUNT" for the side of a hunk that has the lines of this op.
func lineRange(hunk []Line, linesAbove int, side Op) string {
	count := 0
	for _, line := range hunk {
		if line.Op == Keep || line.Op == side {
			count++
		}
	}
	return fmt.Sprintf("%d,%d", linesAbove+min(count, 1), count)
}
