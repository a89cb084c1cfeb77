package stable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	// maxProbes bounds the probes that vary calls, each of which renders the whole chart.
	maxProbes = 200
	// minLoop is the least number of like calls that are taken for a loop that builds one value.
	minLoop = 8
)

// trace adds the landings that varying each of these calls shows.
func (t *tracer) trace(calls []int) error {
	var single []int
	for len(calls) > 0 {
		length := 1
		for length < len(calls) && t.continues(calls[length-1], calls[length]) {
			length++
		}
		if length < minLoop {
			single = append(single, calls[:length]...)
		} else if err := t.traceLoop(calls[:length]); err != nil {
			return err
		}
		calls = calls[length:]
	}
	return t.traceSingly(single)
}

func (t *tracer) traceSingly(calls []int) error {
	// Most such calls are never used, and one probe shows that for all of them.
	if len(calls) > 1 {
		if changed, err := t.vary(calls...); err != nil || len(changed) == 0 {
			return err
		}
	}
	for _, call := range calls {
		changed, err := t.vary(call)
		if err != nil {
			return err
		}
		t.landings[call] = append(t.landings[call], changed...)
	}
	return nil
}

// continues reports whether two calls may be successive turns of one loop.
func (t *tracer) continues(previous, next int) bool {
	calls := t.sides[secondSide].calls
	return next == previous+1 && calls[next].function == calls[previous].function && !calls[next].startsLoop
}

// traceLoop is for many successive calls of one function, as some charts build a token with a call for each character.
func (t *tracer) traceLoop(calls []int) error {
	changed, err := t.vary(calls...)
	if err != nil {
		return err
	}
	isOneValue := len(changed) == 0 || len(changed) == 1 && !strings.Contains(changed[0].field.text[secondSide], "\n")
	if !isOneValue {
		first, firstErr := t.vary(calls[0])
		last, lastErr := t.vary(calls[len(calls)-1])
		if err := cmp.Or(firstErr, lastErr); err != nil {
			return err
		}
		isOneValue = len(first) == len(changed) && slices.EqualFunc(first, last, sameKey)
	}
	switch half := len(calls) / 2; {
	case isOneValue:
		for _, call := range calls {
			t.landings[call] = append(t.landings[call], changed...)
		}
		return nil
	case half < minLoop || len(changed) > half:
		return t.traceSingly(calls)
	default:
		if err := t.traceLoop(calls[:half]); err != nil {
			return err
		}
		return t.traceLoop(calls[half:])
	}
}

func sameKey(a, b landing) bool { return a.field == b.field && a.key() == b.key() }

// vary renders the second side with the first side's results for some calls, and returns the fields that change.
func (t *tracer) vary(calls ...int) (changed []landing, err error) {
	if t.probes++; t.probes > maxProbes {
		return nil, fmt.Errorf("helm.stable can follow only about %d short or transformed random values in one release", maxProbes)
	}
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
		if len(calls) == 1 && isWhole(f, t.results(calls[0])) {
			l.form = whole
		}
		changed = append(changed, l)
	}
	return changed, nil
}
