package stable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	// minSearched is the shortest result that is unlikely to turn up in a field by chance, on both sides.
	minSearched = 5
	// maxVaried bounds the probes of single calls, each of which renders the whole chart.
	maxVaried = 200
)

// tracer finds the fields that depend on each call.
type tracer struct {
	chart  Chart
	sides  [2]*pass
	fields []*field
}

// findLandings returns the landings of each call. A call whose result is never used has none.
//
// Two probes, in which every call has another result, show all fields that depend on any call.
// A search for each result in those fields finds most landings. Each remaining call needs a probe of its own.
func findLandings(chart Chart, first *pass) ([][]landing, error) {
	second := probe(first.calendar, secondSide)
	second.expected = first.calls
	if err := second.run(chart); err != nil {
		return nil, err
	}
	fields, err := changedFields(chart, first.files, second.files)
	if err != nil {
		return nil, err
	}
	t := tracer{chart: chart, sides: [2]*pass{first, second}, fields: fields}
	landings := make([][]landing, len(first.calls))
	for call := range landings {
		landings[call] = t.search(call)
	}

	remaining := t.remaining(landings)
	if len(remaining) == 0 || len(fields) == 0 {
		return landings, nil
	}
	// Most remaining calls are never used, and one probe shows that for all of them.
	if len(remaining) > 1 {
		if changed, err := t.vary(remaining...); err != nil || len(changed) == 0 {
			return landings, err
		}
	}
	if len(remaining) > maxVaried {
		return nil, fmt.Errorf("helm.stable can follow %d short or transformed random values in one release, and this has %d",
			maxVaried, len(remaining))
	}
	for _, call := range remaining {
		changed, err := t.vary(call)
		if err != nil {
			return nil, err
		}
		landings[call] = append(landings[call], changed...)
	}
	return landings, nil
}

// remaining returns the calls that the search did not find. If it found no call for some
// entry of a Secret, that entry may be the best place of any call that is in no other Secret.
func (t tracer) remaining(landings [][]landing) (calls []int) {
	explained := map[*field]bool{}
	for _, found := range slices.Concat(landings...) {
		explained[found.field] = true
	}
	secretIsUnexplained := slices.ContainsFunc(t.fields, func(f *field) bool { return f.inSecret && !explained[f] })
	for call, found := range landings {
		inSecret := slices.ContainsFunc(found, func(l landing) bool { return l.field.inSecret })
		if len(found) == 0 || secretIsUnexplained && !inSecret {
			calls = append(calls, call)
		}
	}
	return calls
}

func (t tracer) results(call int) [2]string {
	return [2]string{t.sides[firstSide].calls[call].result, t.sides[secondSide].calls[call].result}
}

// search looks for a call's result, and for its encodings, in the fields of both sides.
func (t tracer) search(call int) (found []landing) {
	first, second := t.sides[firstSide].spellings(call), t.sides[secondSide].spellings(call)
	for _, f := range t.fields {
		_, inFirst := find(f.text[firstSide], first)
		which, inSecond := find(f.text[secondSide], second)
		if !inFirst || !inSecond {
			continue
		}
		l := landing{field: f, form: transformed, offset: strings.Index(f.text[secondSide], second[which])}
		if isWhole(f, t.results(call)) {
			l.form = whole
		} else if which == 0 {
			l.form = quoted
		}
		found = append(found, l)
	}
	return found
}

// find returns the index of the first spelling that is in text.
func find(text string, spellings []string) (which int, found bool) {
	which = slices.IndexFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
	return which, which >= 0
}

// spellings returns a text that only this call gives, and then each encoding or hash of a text that holds the result.
func (p *pass) spellings(call int) []string {
	c := p.calls[call]
	// In a probe, the results of these two functions depend only on their arguments.
	if len(c.result) < minSearched || c.function == "shuffle" || c.function == "randInt" {
		return nil
	}
	spellings := []string{distinctiveLine(c.result)}
	for _, e := range p.encodings {
		if _, holdsResult := find(e.input, spellings); holdsResult {
			spellings = append(spellings, e.output)
		}
	}
	return spellings
}

// distinctiveLine returns the last full line of a PEM block, since templates indent such blocks. Other results have one line.
func distinctiveLine(result string) string {
	const pemLine = 64
	for _, line := range slices.Backward(strings.Split(result, "\n")) {
		if len(line) == pemLine {
			return line
		}
	}
	return result
}

// vary renders the second side with the first side's results for some calls, and returns the fields that change.
func (t tracer) vary(calls ...int) (changed []landing, err error) {
	second := t.sides[secondSide]
	p := &pass{calendar: second.calendar, expected: second.calls, sourceFor: func(call int) source {
		if slices.Contains(calls, call) {
			return probeValues{call: call, side: firstSide}
		}
		return probeValues{call: call, side: secondSide}
	}}
	if err := p.run(t.chart); err != nil {
		return nil, err
	}
	parsed := map[string][]manifest.Object{}
	for _, f := range t.fields {
		if p.files[f.file] == second.files[f.file] {
			continue
		}
		if parsed[f.file] == nil {
			parsed[f.file], err = t.chart.Parse(f.file, p.files[f.file])
			if err != nil {
				return nil, err
			}
		}
		if f.object >= len(parsed[f.file]) {
			return nil, errSteered
		}
		text := f.textIn(parsed[f.file][f.object])
		if text == f.text[secondSide] {
			continue
		}
		l := landing{field: f, form: transformed, offset: firstDifference(text, f.text[secondSide])}
		if isWhole(f, t.results(calls[0])) {
			l.form = whole
		}
		changed = append(changed, l)
	}
	return changed, nil
}
