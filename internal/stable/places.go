package stable

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// landing says that a field depends on a call.
type landing struct {
	field *field
	form  form
	// offset is where the call shows in the second side's text.
	offset int
}

// form says how a field holds a call's result. A plainer form makes a better place.
type form int

const (
	// whole means that the result is all of the field.
	whole form = iota
	// quoted means that the result is part of a longer text.
	quoted
	// transformed means that the field holds a hash, an encoding or any other function of the result.
	transformed
)

// compareLandings puts first the landing that a later version of the chart is the most likely to keep.
// The shorter name wins, since a chart names a further object by adding to the name of its main one.
func compareLandings(a, b landing) int {
	if a.field.inSecret != b.field.inSecret {
		if a.field.inSecret {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(a.form, b.form),
		cmp.Compare(len(a.field.objectName), len(b.field.objectName)),
		slices.Compare(a.field.labels, b.field.labels),
	)
}

// findPlaces returns, for each call of the first probe, the labels from which its result is derived.
func findPlaces(chart Chart, first *pass) ([][]string, error) {
	landings, err := findLandings(chart, first)
	if err != nil {
		return nil, err
	}
	places := make([][]string, len(landings))
	offsets := make([]int, len(landings))
	sharing := map[string][]int{}
	for i, candidates := range landings {
		places[i] = []string{"value", first.calls[i].family}
		if len(candidates) > 0 {
			best := slices.MinFunc(candidates, compareLandings)
			places[i] = slices.Concat(places[i], best.field.labels, []string{best.key()})
			if best.form == quoted {
				offsets[i] = best.offset
			}
		}
		name := fmt.Sprintf("%q", places[i])
		sharing[name] = append(sharing[name], i)
	}
	// Calls that share a place are numbered by their order in its text or, failing that, by the order of the calls.
	for _, calls := range sharing {
		slices.SortStableFunc(calls, func(a, b int) int { return cmp.Compare(offsets[a], offsets[b]) })
		for number, call := range calls {
			places[call] = append(places[call], strconv.Itoa(number))
		}
	}
	return places, nil
}

// key names the result within a longer text.
func (l landing) key() string {
	if l.form == whole {
		return ""
	}
	return l.field.keyBefore(l.offset)
}

// isWhole reports whether a field is the call's result on both sides.
func isWhole(f *field, results [2]string) bool {
	matches := func(side probeSide) bool { return strings.TrimSpace(f.text[side]) == strings.TrimSpace(results[side]) }
	return matches(firstSide) && matches(secondSide)
}
