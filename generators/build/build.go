// Package build runs configure and make, or an app's own steps, in a scratch
// copy of the repository.
package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Generator runs a build.
type Generator struct {
	Dir           string
	Steps         []Step
	ConfigureArgs []string
	MakeDir       string
	Targets       []string
	Env           map[string]string
	Outputs       []string
	Stdout        bool
	Inputs        []string

	host generators.Host
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) (objects []manifest.Object, err error) {
	g.host, err = in.Host()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Dir, err)
	}
	if err := g.validate(); err != nil {
		return nil, err
	}
	steps, err := g.plan(in)
	if err != nil {
		return nil, err
	}
	if len(g.Inputs) == 0 {
		in.Volatile("the build does not list its build.inputs")
	}
	in.Step("copy the repository")
	s, err := newScratch(g.host)
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the build: %w", err)
	}
	defer func() {
		err = errors.Join(err, s.remove())
		if err != nil {
			objects, err = nil, cause.Reword(err, s.hide(err.Error()))
		}
	}()
	if err := s.copy(ctx, in, g.Inputs); err != nil {
		return nil, err
	}
	removed, err := s.removeOutputs(in, g.Outputs)
	if err != nil {
		return nil, err
	}
	stdout, err := g.run(ctx, in, s, steps)
	if err != nil {
		if sent := in.Repo.Sent(); sent != "." {
			err = fmt.Errorf("%w\nIf it needs a path outside %s, that %w", err, sent, repo.ErrNotSent)
		}
		return nil, err
	}
	out := outputs{in: in, scratch: s, files: repo.New(s.tree)}
	switch {
	case g.Stdout:
		return out.named("the build's standard output", stdout)
	case len(g.Outputs) > 0:
		return out.listed(g.Outputs, removed)
	}
	return out.found()
}

func (g Generator) validate() error {
	if g.Stdout && len(g.Outputs) > 0 {
		return errors.New("build.stdout and build.outputs are both set; keep one")
	}
	if len(g.Steps) > 0 && (len(g.ConfigureArgs)+len(g.Targets) > 0 || g.MakeDir != "") {
		return errors.New("build.steps replaces the default steps, so build.configureArgs, build.makeDir and build.targets would be ignored; remove them")
	}
	return nil
}
