package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// Render returns all of an app's manifests, or an error.
//
// It works in the calling process. Helm, Kustomize and Jsonnet cannot be
// stopped, so when ctx ends their work may go on in the background, and hostile
// input can exhaust the process's memory. While Kustomize runs,
// http.DefaultTransport is slipway's own, and the policy's limits on YAML hold
// for the whole process. Give untrusted input a process of its own, as the
// slipway commands do. Builds and filters need the slipway program on PATH.
func Render(ctx context.Context, req Request) (*Result, error) {
	j, err := newJob(req)
	if err != nil {
		return nil, err
	}
	defer j.close()
	manifest.SetLimits(j.Policy.Limits)
	ctx, cancel := j.Policy.WithTimeout(ctx)
	defer cancel()
	var d *draft
	if !req.Frontend.Missed {
		d = j.stored(func(moving []fetch.Resolution) bool { return j.unmoved(ctx, moving) })
	}
	j.discardInit()
	if d == nil {
		if d, err = j.render(ctx); err == nil {
			err = j.store(d)
		}
	}
	if err != nil {
		return nil, err
	}
	if d.Result.Inputs = d.inputs; j.Frontend.Explain {
		d.Result.Explanation = &j.explanation
	}
	if !d.Late.pending() {
		return &d.Result, nil
	}
	result, err := j.complete(ctx, d)
	if err != nil && d.secret {
		// A filter's error may quote the objects that it was given.
		err = errors.New(d.redact(err.Error()))
	}
	return result, err
}

// draft is as much of a render as may be stored.
type draft struct {
	// Result is final and checked, unless Late is pending.
	Result Result
	Late   late
	// secret means that it holds decrypted data, and must not be stored.
	secret bool
	inputs *Inputs
	redact func(message string) string
}

func (j *job) render(ctx context.Context) (*draft, error) {
	in, err := j.input()
	if err != nil {
		return nil, err
	}
	d, err := j.draft(ctx, in)
	if err != nil {
		return nil, errors.New(in.Redact(err.Error()))
	}
	for i, warning := range d.Result.Warnings {
		d.Result.Warnings[i] = in.Redact(warning)
	}
	d.secret, d.redact = in.Secret.Load(), in.Redact
	d.Result.Decrypted = d.secret
	if j.Frontend.Inputs || j.Frontend.Explain {
		reads, _ := j.files.Reads()
		d.inputs = &Inputs{Reads: reads, Vars: j.env.Used()}
	}
	j.explanation.Lookups = in.Lookups()
	return d, nil
}

func (j *job) draft(ctx context.Context, in *generators.Input) (*draft, error) {
	s, err := j.settings(in)
	if err != nil {
		return nil, err
	}
	d := &draft{Late: late{PinDigests: s.pinDigests, Filters: s.filters, Check: check{
		Dir: in.Dir, Namespace: in.Env.Get(generators.AppNamespace), AllowEmpty: s.allowEmpty, Strict: s.strict, Recursed: s.directory.Recurse,
		Native: j.Frontend.Native,
	}}}
	in.Filtered = len(s.filters) > 0
	objects, generator, err := j.compose(ctx, in, s)
	if err != nil {
		return nil, err
	}
	d.Result.Generator = generator
	if err := d.Late.Check.run(&d.Result, objects, in.Report, d.Late.pending(), j.Policy.Limits.Output); err != nil {
		return nil, err
	}
	return d, nil
}

// abandonable returns when ctx ends, even though the generator cannot be stopped.
func abandonable(ctx context.Context, in *generators.Input, g generators.Generator) ([]manifest.Object, error) {
	type outcome struct {
		objects []manifest.Object
		err     error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("%s: crashed: %v", in.CurrentStep(), cause)}
			}
		}()
		objects, err := g.Generate(ctx, in)
		done <- outcome{objects, err}
	}()
	select {
	case o := <-done:
		return o.objects, o.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: %w", in.CurrentStep(), context.Cause(ctx))
	}
}
