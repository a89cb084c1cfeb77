package stable

import (
	"slices"
	"strings"
)

// minSearched is the shortest result that is unlikely to turn up in a field by chance, on both sides.
const minSearched = 5

// tracer finds the fields that depend on each call.
type tracer struct {
	chart  Chart
	sides  [2]*pass
	fields []*field
	// landings has an entry for each call.
	landings [][]landing
	probes   int
}

// findLandings returns the landings of each call. A call whose result is never used has none.
//
// Two probes, in which every call has another result, show all fields that depend on any call.
// A search for each result in those fields finds most landings. Further probes vary the remaining calls.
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
	t := &tracer{chart: chart, sides: [2]*pass{first, second}, fields: fields}
	for call := range first.calls {
		t.landings = append(t.landings, t.search(call))
	}
	if len(fields) == 0 {
		return t.landings, nil
	}
	notFound := t.callsWithout(func(landing) bool { return true })
	if err := t.trace(notFound); err != nil {
		return nil, err
	}
	// An entry of a Secret that no call explains yet may be the best place of a call that was found only elsewhere.
	if t.hasUnexplainedSecret() {
		outsideSecrets := t.callsWithout(func(l landing) bool { return l.field.inSecret })
		err = t.trace(slices.DeleteFunc(outsideSecrets, func(call int) bool { return slices.Contains(notFound, call) }))
	}
	return t.landings, err
}

func (t *tracer) callsWithout(matches func(landing) bool) (calls []int) {
	for call, found := range t.landings {
		if !slices.ContainsFunc(found, matches) {
			calls = append(calls, call)
		}
	}
	return calls
}

func (t *tracer) hasUnexplainedSecret() bool {
	explained := map[*field]bool{}
	for _, found := range slices.Concat(t.landings...) {
		explained[found.field] = true
	}
	return slices.ContainsFunc(t.fields, func(f *field) bool { return f.inSecret && !explained[f] })
}

func (t *tracer) results(call int) [2]string {
	return [2]string{t.sides[firstSide].calls[call].result, t.sides[secondSide].calls[call].result}
}

// search looks for a call's result, and for its encodings, in the fields of both sides.
func (t *tracer) search(call int) (found []landing) {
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
	if c.byproduct != "" {
		spellings = append(spellings, distinctiveLine(c.byproduct))
	}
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
