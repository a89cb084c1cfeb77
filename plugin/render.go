package plugin

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/internal/manifest"
)

// Render returns all of an app's manifests, or an error.
//
// It works in the calling process. Helm, Kustomize and Jsonnet cannot be
// stopped, so when ctx ends their work may go on in the background, and hostile
// input can exhaust the process's memory. While Kustomize runs,
// http.DefaultTransport refuses all requests. Give untrusted input a process of
// its own, as the slipway commands do. Builds need the slipway program on PATH.
func Render(ctx context.Context, req Request) (*Result, error) {
	j, err := newJob(req)
	if err != nil {
		return nil, err
	}
	defer j.close()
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
	choice, err := detect(in, s)
	if err != nil {
		return nil, err
	}
	if err := s.checkInUse(choice); err != nil {
		return nil, err
	}
	objects, err := j.generate(ctx, in, s, choice)
	if err != nil {
		return nil, err
	}
	return finish(in, s, choice, objects)
}

func (j *job) generate(ctx context.Context, in *generators.Input, s *settings, c choice) ([]manifest.Object, error) {
	if c.name == useBuild {
		return j.build(ctx, in, s.build)
	}
	s.jsonnet.Plain = j.Policy.PlainJsonnet
	objects, err := abandonable(ctx, in, s.generatorFor(c))
	if err == nil && c.guessedMain {
		err = checkNothingBeside(in)
	}
	return objects, err
}

func (j *job) build(ctx context.Context, in *generators.Input, g build.Generator) ([]manifest.Object, error) {
	if err := j.Policy.checkBuild(in.Dir, j.vars[generators.RepoURL]); err != nil {
		return nil, err
	}
	g.Host = build.Host{Self: j.Frontend.Self, Path: j.Policy.Path, TempDir: j.Frontend.TempDir, PlainJsonnet: j.Policy.PlainJsonnet}
	if g.Host.Self == "" {
		if found, err := exec.LookPath("slipway"); err == nil {
			g.Host.Self, _ = filepath.Abs(found) // The build reports a missing one.
		}
	}
	if g.Host.TempDir == "" {
		dir, remove, err := Scratch(j.WorkDir)
		if err != nil {
			return nil, err
		}
		defer remove()
		g.Host.TempDir = dir
	}
	return g.Generate(ctx, in)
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
func finish(in *generators.Input, s *settings, c choice, objects []manifest.Object) (*Result, error) {
	objects, err := manifest.Check(objects, in.Env.Get(generators.AppNamespace), in.Warn)
	if err != nil {
		return nil, err
	}
	result := &Result{Generator: c.String()}
	result.Warnings, result.Volatile = in.Notes()
	if len(objects) == 0 && !s.allowEmpty {
		message := fmt.Sprintf("%s: the %s generator gave no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant", in.Dir, c)
		if c.name == useDirectory && !s.directory.Recurse {
			message += ", or directory.recurse to read subdirectories"
		}
		return nil, errors.New(strings.Join(append([]string{message}, result.Warnings...), "\n"))
	}
	if s.strict && len(result.Warnings) > 0 {
		return nil, errors.New("strict makes these warnings errors:\n" + strings.Join(result.Warnings, "\n"))
	}
	result.Manifests, err = generators.Collect(objects, func(o manifest.Object) ([]Manifest, error) {
		return []Manifest{{o.Source, string(manifest.AppendJSON(make([]byte, 0, 512), o.Data))}}, nil
	})
	return result, err
}
