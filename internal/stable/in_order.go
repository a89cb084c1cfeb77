package stable

import (
	"strconv"
	"text/template"
	"time"
)

// InCallOrder returns random functions whose results come from a key and from the order of the calls.
// They serve one execution of a template in a dry run, and are no part of the stored derivation.
func InCallOrder(key Key, now time.Time) template.FuncMap {
	p := &pass{calendar: calendar{now: now}}
	p.sourceFor = func(call int) source { return derived{key: key.Derive("call", strconv.Itoa(call))} }
	return p.funcs()
}
