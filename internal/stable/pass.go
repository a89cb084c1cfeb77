package stable

import (
	"errors"
	"fmt"
	"time"
)

// maxCalls bounds the work of finding places, which grows with the square of the calls.
const maxCalls = 5000

var errSteered = errors.New("helm.stable cannot keep this chart's values, as a random value decides " +
	"which random functions are called, or which objects exist; give that value in the chart's values")

// pass is one execution of a chart's templates.
type pass struct {
	calendar calendar
	// sourceFor returns the source of the call that has this number.
	sourceFor func(call int) source
	// expected, unless it is nil, holds the calls that the pass must make.
	expected []*call

	files     map[string]string
	calls     []*call
	encodings []encoding
	// secrets holds the results that an error message must not quote.
	secrets []string
	// renewals holds, for each certificate, the time from which it is a new one.
	renewals []time.Time
	// loopIsNew becomes the next call's startsLoop.
	loopIsNew bool
}

// call is one call of a random function.
type call struct {
	function string
	// family is the function's name in the derivation.
	family string
	result string
	// byproduct is the other half of a certificate with a new key.
	byproduct string
	// startsLoop means that a template has called until since the previous call.
	startsLoop bool
}

// encoding is one call of a function such as b64enc or sha256sum.
type encoding struct{ input, output string }

func (p *pass) run(chart Chart) error {
	var err error
	p.files, err = chart.Execute(p.funcs())
	if err == nil && len(p.calls) < len(p.expected) {
		return errSteered
	}
	return err
}

// begin records a call. The caller fills in the call's result.
func (p *pass) begin(function, family string) (source, *call, error) {
	number := len(p.calls)
	if number == maxCalls {
		return nil, nil, fmt.Errorf("helm.stable allows %d calls of random functions in one release", maxCalls)
	}
	if p.expected != nil && (number == len(p.expected) || p.expected[number].function != function) {
		return nil, nil, errSteered
	}
	current := &call{function: function, family: family, startsLoop: p.loopIsNew}
	p.loopIsNew = false
	p.calls = append(p.calls, current)
	return p.sourceFor(number), current, nil
}

// draw makes and records the result of a function that returns text.
func (p *pass) draw(function string, makeResult func(source) (string, error)) (string, error) {
	from, current, err := p.begin(function, function)
	if err != nil {
		return "", err
	}
	current.result, err = makeResult(from)
	p.secrets = append(p.secrets, current.result)
	return current.result, err
}

// noteEncoding returns output. Before the first random call, no input can hold a result.
func (p *pass) noteEncoding(input, output string) string {
	if len(p.calls) > 0 {
		p.encodings = append(p.encodings, encoding{input, output})
	}
	return output
}
