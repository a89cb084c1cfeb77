package render

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// check verifies the app's objects, and encodes them.
func check(app part, objects []manifest.Object) (d draft, err error) {
	// This waits for all sources, as one may read or supply what another lacks.
	for _, p := range app.flat() {
		if verifier, ok := p.choice.generator.(generators.Verifier); ok {
			if err := verifier.Verify(p.in, objects); err != nil {
				return d, err
			}
		}
	}
	if err := refuseUnread(app); err != nil {
		return d, err
	}
	s := app.settings
	d.Post = postSteps{PinDigests: s.PinDigests, Filters: s.Filters, Check: outputCheck{
		Generator: app.choice.Title, EmptyHint: app.choice.EmptyHint, AllowEmpty: s.AllowEmpty, Strict: s.Strict, Filtered: len(s.Filters) > 0,
	}}
	d.Result, err = d.Post.Check.run(app.in, objects, d.Post.pending())
	if app.in.Explaining {
		d.Result.Explanation = explain(app)
	}
	return d, err
}

// outputCheck is the one check that every app's output passes.
type outputCheck struct {
	Generator, EmptyHint         string
	AllowEmpty, Strict, Filtered bool
}

// run checks and encodes the objects. If they are provisional, a filter may
// still fix one, so their fields are not checked.
func (c outputCheck) run(in *generators.Input, objects []manifest.Object, provisional bool) (r Result, err error) {
	provisional = provisional || in.Decoys.SkipChecks
	switch {
	case in.Decoys.SkipChecks:
		c.AllowEmpty, c.Strict = true, false
	case in.LenientCheck:
		c.AllowEmpty = true
		err = manifest.Tolerate(objects, in.Warn)
	case !provisional:
		err = manifest.Validate(objects)
	}
	if err == nil {
		objects, err = manifest.Dedupe(objects, in.Env.Get(generators.AppNamespace), in.Warn)
	}
	if err != nil {
		return r, err
	}
	r = Result{Generator: c.Generator, Decrypted: in.Secret.Load(), Needs: in.Needs()}
	r.Manifests, err = encodeAll(in, objects)
	if err == nil && !provisional {
		err = checkPlaceholders(in, objects, r.Manifests, c.Filtered)
	}
	if err != nil {
		return r, err
	}
	r.Warnings, r.Volatile = in.Notes()
	for i, warning := range r.Warnings {
		r.Warnings[i] = in.Redact(warning)
	}
	if len(objects) == 0 && !c.AllowEmpty {
		message := fmt.Sprintf("%s: the %s generator gave no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant%s", in.Dir, c.Generator, c.EmptyHint)
		return r, errors.New(strings.Join(append([]string{message}, r.Warnings...), "\n"))
	}
	if c.Strict && len(r.Warnings) > 0 {
		return r, errors.New("strict makes these warnings errors:\n" + strings.Join(r.Warnings, "\n"))
	}
	return r, nil
}

func encodeAll(in *generators.Input, objects []manifest.Object) ([]Manifest, error) {
	var size atomic.Int64
	return generators.Collect(objects, func(o manifest.Object) ([]Manifest, error) {
		m := Encode(o)
		if limit.Over(limit.Size(size.Add(int64(len(m.JSON)))), in.Limits.Output) {
			return nil, limit.Exceeded(in.Dir+": the output", in.Limits.Output, limit.OutputVariable)
		}
		return []Manifest{m}, nil
	})
}
