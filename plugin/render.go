package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// Render returns all of an app's manifests, or an error.
//
// It works in the calling process. Helm, Kustomize and Jsonnet cannot be
// stopped, so when ctx ends their work may go on in the background, and hostile
// input can exhaust the process's memory. While Kustomize runs,
// http.DefaultTransport refuses all requests, and the policy's limits on YAML
// hold for the whole process. Give untrusted input a process of
// its own, as the slipway commands do. Builds need the slipway program on PATH.
func Render(ctx context.Context, req Request) (*Result, error) {
	j, err := newJob(req)
	if err != nil {
		return nil, err
	}
	defer j.close()
	manifest.SetLimits(j.Policy.Limits)
	if !req.Frontend.Missed {
		if result := j.stored(); result != nil {
			return result, nil
		}
	}
	ctx, cancel := j.Policy.WithTimeout(ctx)
	defer cancel()
	result, err := j.render(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.store(result); err != nil {
		return nil, err
	}
	return result, nil
}

func (j *job) render(ctx context.Context) (*Result, error) {
	in, err := j.input()
	if err != nil {
		return nil, err
	}
	s, err := j.settings(in)
	if err != nil {
		return nil, err
	}
	objects, generator, err := j.compose(ctx, in, s)
	if err != nil {
		return nil, err
	}
	return finish(in, s, generator, objects, j.Policy.Limits.Output)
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

// finish is the one check that every generator's output passes.
func finish(in *generators.Input, s *settings, generator string, objects []manifest.Object, most limit.Size) (*Result, error) {
	objects, err := manifest.Check(objects, in.Env.Get(generators.AppNamespace), in.Warn)
	if err != nil {
		return nil, err
	}
	result := &Result{Generator: generator}
	result.Warnings, result.Volatile = in.Notes()
	if len(objects) == 0 && !s.allowEmpty {
		message := fmt.Sprintf("%s: the %s generator gave no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant", in.Dir, generator)
		if generator == useDirectory && !s.directory.Recurse {
			message += ", or directory.recurse to read subdirectories"
		}
		return nil, errors.New(strings.Join(append([]string{message}, result.Warnings...), "\n"))
	}
	if s.strict && len(result.Warnings) > 0 {
		return nil, errors.New("strict makes these warnings errors:\n" + strings.Join(result.Warnings, "\n"))
	}
	var size atomic.Int64
	result.Manifests, err = generators.Collect(objects, func(o manifest.Object) ([]Manifest, error) {
		text := manifest.AppendJSON(make([]byte, 0, 512), o.Data)
		if limit.Over(limit.Size(size.Add(int64(len(text)))), most) {
			return nil, limit.Exceeded(in.Dir+": the output", most, limit.OutputVariable)
		}
		return []Manifest{{o.Source, string(text)}}, nil
	})
	return result, err
}
