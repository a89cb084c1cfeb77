package view

import (
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/textdiff"
)

// The page shows shownContext unchanged lines on each side of a change, and holds up to maxContext for the reader to expand.
// It holds fewer, though never under shownContext, if the unchanged lines of all objects would take more than maxContextBytes.
const (
	shownContext    = 3
	maxContext      = 100
	maxContextBytes = 4 << 20
)

// contextFor returns how many unchanged lines the page holds on each side of a change.
func contextFor(objects []*object) int {
	var bytesAt [maxContext + 1]int
	for _, o := range objects {
		for i, distance := range distancesToChange(o.change.Lines) {
			if distance <= maxContext {
				bytesAt[distance] += len(o.change.Lines[i].Text)
			}
		}
	}
	total := 0
	for distance := 1; distance <= maxContext; distance++ {
		total += bytesAt[distance]
		if total > maxContextBytes {
			return max(distance-1, shownContext)
		}
	}
	return maxContext
}

// distancesToChange says how far each line is from the nearest changed line. With no such line, all are beyond maxContext.
func distancesToChange(lines []textdiff.Line) []int {
	distances := make([]int, len(lines))
	distance := maxContext
	for i, line := range lines {
		distance++
		if line.Op != textdiff.Keep {
			distance = 0
		}
		distances[i] = distance
	}
	for i := len(lines) - 2; i >= 0; i-- {
		distances[i] = min(distances[i], distances[i+1]+1)
	}
	return distances
}

// excerpt is the part of an object's diff that the page holds.
type excerpt struct {
	// Lines start with their op. A line such as "@120" stands for that many lines that are left out.
	Lines []string `json:"lines"`
	// Hunks show all the edits, and OwnHunks show those that are not folded.
	Hunks    []hunk `json:"hunks,omitempty"`
	OwnHunks []hunk `json:"ownHunks,omitempty"`
}

// hunk is a range of an excerpt's lines that the page shows at first. To is the index after its last line.
type hunk struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Fields string `json:"fields,omitempty"`
}

func excerptOf(o *object, context int) excerpt {
	lines := []string{}
	var all, own []*edit
	editOf := editOfLines(o)
	leftOut := 0
	for i, distance := range distancesToChange(o.change.Lines) {
		if distance <= context {
			line := o.change.Lines[i]
			lines = append(lines, string(line.Op)+strings.TrimSuffix(line.Text, "\n"))
			all = append(all, editOf[i])
			leftOut = 0
			continue
		}
		if leftOut == 0 {
			lines = append(lines, "")
			all = append(all, nil)
		}
		leftOut++
		lines[len(lines)-1] = "@" + strconv.Itoa(leftOut)
	}
	for _, e := range all {
		if e != nil && e.folded {
			e = nil
		}
		own = append(own, e)
	}
	return excerpt{Lines: lines, Hunks: hunksOf(o, all), OwnHunks: hunksOf(o, own)}
}

// hunksOf returns the ranges around the lines that have an edit.
func hunksOf(o *object, editOf []*edit) (hunks []hunk) {
	var paths [][]string
	for i, e := range editOf {
		if e == nil {
			continue
		}
		if from := max(i-shownContext, 0); len(hunks) == 0 || from > hunks[len(hunks)-1].To {
			hunks = append(hunks, hunk{From: from})
			paths = append(paths, nil)
		}
		last := len(hunks) - 1
		hunks[last].To = min(i+1+shownContext, len(editOf))
		paths[last] = append(paths[last], e.path)
	}
	for i := range hunks {
		hunks[i].Fields = fieldList(o, paths[i])
	}
	return hunks
}

// fieldList names the first few of an object's changed fields. An object that is added or deleted as a whole has none.
func fieldList(o *object, paths []string) string {
	if o.change.Action != diff.Changed {
		return ""
	}
	var fields []string
	seen := map[string]bool{"": true}
	for _, path := range paths {
		if !seen[path] {
			seen[path] = true
			fields = append(fields, path)
		}
	}
	return phrase.SomeOf(fields, 2)
}
