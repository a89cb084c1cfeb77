package fast

import (
	"maps"
	"math"
	"slices"
)

// measureSlice returns [first, count, step], or nil if a bound is fractional.
func measureSlice(length, first, end, step float64) any {
	if first != math.Floor(first) || end != math.Floor(end) || step != math.Floor(step) {
		return nil
	}
	clamp := func(bound float64) float64 {
		if bound < 0 {
			bound += length
		}
		return min(max(bound, 0), length)
	}
	first, end = clamp(first), clamp(end)
	return []any{first, math.Ceil(max(end-first, 0) / step), step}
}

// setOperation says which elements of two sets are kept.
type setOperation struct{ onlyA, onlyB, both bool }

// positions replays a log of comparisons and returns the places, in a + b, of
// the elements to keep. Of two equal ones it takes a's.
func (op setOperation) positions(log string, sizeA, sizeB int) []int {
	var kept []int
	keep := func(wanted bool, position int) {
		if wanted {
			kept = append(kept, position)
		}
	}
	a, b := 0, sizeA
	for _, outcome := range log {
		switch outcome {
		case '1':
			keep(op.onlyA, a)
			a++
		case '2':
			keep(op.onlyB, b)
			b++
		default:
			keep(op.both, a)
			a++
			b++
		}
	}
	for ; a < sizeA; a++ {
		keep(op.onlyA, a)
	}
	for ; b < sizeA+sizeB; b++ {
		keep(op.onlyB, b)
	}
	return kept
}

// mergeFields lists [name, in the target, in the patch] for each field that a merge patch leaves.
func mergeFields(target, patch, removed map[string]bool) []any {
	all := maps.Clone(target)
	maps.Copy(all, patch)
	var fields []any
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !removed[name] {
			fields = append(fields, []any{name, target[name], patch[name]})
		}
	}
	return fields
}
