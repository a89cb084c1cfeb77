package e2e

// parity is one thing, said in slipway's settings and in a native source.
type parity struct {
	name string
	// path is the app's directory, if not "app".
	path, appName string
	settings      []message
	// native holds the fields of spec.source.helm, .kustomize or .directory.
	native []message
	// request holds what argocd-cm must say for the native source.
	request message
	expect  expectation
}

type expectation struct {
	unchanged bool
	refusal   refusal
}

var (
	// changed objects prove that the case tests something.
	changed   = expectation{}
	unchanged = expectation{unchanged: true}
)

// refused takes a part of each side's error, which names the cause.
func refused(slipway, native string) expectation {
	return expectation{refusal: refusal{slipway, native}}
}

func all(fields ...message) []message { return fields }

type pairs = map[string]string

func textCase(setting string, native field, value string, expect expectation) parity {
	return parity{name: setting + "=" + value, expect: expect, settings: all(textParam(setting, value)), native: all(native.text(value))}
}

func flagCase(setting string, native field, expect expectation) parity {
	return parity{name: setting, expect: expect, settings: all(flagParam(setting)), native: all(native.on())}
}

func listCase(setting string, native field, expect expectation, values ...string) parity {
	return parity{name: setting + "=" + values[0], expect: expect, settings: all(listParam(setting, values...)), native: all(native.text(values...))}
}

// with returns a case that has the settings of both.
func (c parity) with(more parity) parity {
	c.name += " with " + more.name
	c.settings, c.native, c.expect = all(join(c.settings...), join(more.settings...)), all(join(c.native...), join(more.native...)), more.expect
	return c
}

func pairsCase(setting string, native field, expect expectation, values pairs) parity {
	name := setting
	for _, key := range keysOf(values, nil) {
		name += " " + key
	}
	return parity{name: name, expect: expect, settings: all(mapParam(setting, values)), native: all(native.pairs(values))}
}

func (c parity) in(path string) parity {
	c.name, c.path = c.name+" in "+path, path
	return c
}
