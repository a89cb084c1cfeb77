// Package build runs configure and make, or an app's own steps, in a scratch
// copy of the repository. It is not a public API.
package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
)

// Generator runs a build. It does not ask whether that is allowed.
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

	Host Host
}

// Host is what a build takes from the machine rather than from the app.
type Host struct {
	// Self is the slipway binary.
	Self string
	// Path is the search path for programs.
	Path string
	// TempDir is where the scratch copy goes: a directory in the work directory.
	TempDir string
	// PlainJsonnet is passed on to the jsonnet tool.
	PlainJsonnet bool
	Limits       limit.Limits
	Sandbox      sandbox.Config
	// NoDownloads keeps the tools from fetching: a URL can carry data out.
	NoDownloads bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) (objects []manifest.Object, err error) {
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
	s, err := newScratch(g.Host)
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the build: %w", err)
	}
	defer func() {
		if err = errors.Join(err, s.remove()); err != nil {
			objects, err = nil, errors.New(s.hide(err.Error()))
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
