package textdiff

import (
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// The library finds the fewest changes, in a time that grows with the number of lines times the number of changes.
// Its only limit is a timeout, which would make the result depend on the machine. So it is given pieces of bounded size.
const (
	// maxEdits is the most added and removed lines in a piece.
	maxEdits = 5000
	// fewEdits takes the place of maxEdits once the result cannot be the shortest, because smaller pieces are quicker.
	fewEdits = 200
	// maxLines is the most lines of either text in a piece.
	maxLines = 100_000
)

// position holds an index into each text's lines.
type position struct{ before, after int }

// number replaces each line by a number from 0 up, which equal lines share.
func number[T comparable](before, after []T) (a, b []int) {
	numbers := make(map[T]int, len(before))
	convert := func(lines []T) []int {
		converted := make([]int, len(lines))
		for i, line := range lines {
			n, known := numbers[line]
			if !known {
				n = len(numbers)
				numbers[line] = n
			}
			converted[i] = n
		}
		return converted
	}
	return convert(before), convert(after)
}

// keptLines returns the positions of the lines that do not change, in order.
func keptLines(a, b []int) []position {
	if firstPiece(a, b, maxEdits) == (position{len(a), len(b)}) {
		return appendKept(nil, a, b, position{})
	}
	// A line that only one text has is never kept. Without such lines, most large changes are small.
	sharedA, indexesA := linesAlsoIn(a, b)
	sharedB, indexesB := linesAlsoIn(b, a)
	kept := keptByPieces(sharedA, sharedB)
	for i, at := range kept {
		kept[i] = position{indexesA[at.before], indexesB[at.after]}
	}
	return kept
}

func linesAlsoIn(lines, other []int) (shared, indexes []int) {
	inOther := make([]bool, len(lines)+len(other))
	for _, line := range other {
		inOther[line] = true
	}
	for i, line := range lines {
		if inOther[line] {
			shared = append(shared, line)
			indexes = append(indexes, i)
		}
	}
	return shared, indexes
}

func keptByPieces(a, b []int) (kept []position) {
	var at position
	for edits := maxEdits; at.before < len(a) && at.after < len(b); {
		restA, restB := a[at.before:], b[at.after:]
		size := firstPiece(restA, restB, edits)
		kept = appendKept(kept, restA[:size.before], restB[:size.after], at)
		at = position{at.before + size.before, at.after + size.after}
		if max(size.before, size.after) < maxLines {
			edits = fewEdits
		}
	}
	return kept
}

// appendKept has the library compare one piece, which starts at the position at.
func appendKept(kept []position, a, b []int, at position) []position {
	a, b = number(a, b)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	for _, d := range differ.DiffMainRunes(asRunes(a), asRunes(b), false) {
		count := utf8.RuneCountInString(d.Text)
		switch d.Type {
		case diffmatchpatch.DiffDelete:
			at.before += count
		case diffmatchpatch.DiffInsert:
			at.after += count
		case diffmatchpatch.DiffEqual:
			for range count {
				kept = append(kept, at)
				at = position{at.before + 1, at.after + 1}
			}
		}
	}
	return kept
}

// asRunes uses only the planes above the surrogates, since the library stores its runes in strings.
func asRunes(lines []int) []rune {
	const first = 0x10000
	runes := make([]rune, len(lines))
	for i, line := range lines {
		runes[i] = rune(first + line)
	}
	return runes
}
