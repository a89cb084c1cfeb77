// Package build runs configure and make, or an app's own steps, in a scratch
// copy of the repository.
package build

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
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
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	if in.Plugin.Hosted() {
		return hosted(ctx, in)
	}
	// The operator's refusal comes before any other problem.
	if _, err := in.Host(); err != nil {
		return nil, fmt.Errorf("%s: %w", in.Dir, err)
	}
	if err := g.validate(); err != nil {
		return nil, err
	}
	steps, err := g.plan(in)
	if err != nil {
		return nil, err
	}
	options := Options{Inputs: g.Inputs, Env: g.Env, RunsEveryRule: len(g.Steps) == 0}
	return Open(ctx, in, options, func(ctx context.Context, s *Session) ([]manifest.Object, error) {
		removed, err := s.removeOutputs(in, g.Outputs)
		if err != nil {
			return nil, err
		}
		stdout, err := g.run(ctx, s, steps)
		out := outputs{in: in, scratch: s.scratch, files: s.Files()}
		switch {
		case err != nil:
			return nil, err
		case g.Stdout:
			return out.named("the build's standard output", stdout)
		case len(g.Outputs) > 0:
			return out.listed(g.Outputs, removed)
		}
		return out.found()
	})
}

// run runs the steps. With build.stdout it returns what the last one printed.
func (g Generator) run(ctx context.Context, s *Session, steps []step) (stdout []byte, err error) {
	env, shell := s.Env(nil), s.shell
	if !oneWord.MatchString(shell) {
		shell = pipefailShell
	}
	if g.Stdout {
		env["MAKEFLAGS"] += " -s --no-print-directory"
	}
	env["MAKEFLAGS"] = strings.TrimSpace(env["MAKEFLAGS"] + " SHELL=" + shell)
	for _, st := range steps {
		built := s.Files()
		if st.ifMakefile && !slices.ContainsFunc(makefiles, func(name string) bool { return built.IsFile(path.Join(st.dir, name)) }) {
			continue
		}
		stdout, err = s.Run(ctx, Command{Title: st.name, Argv: st.argv, Dir: st.dir, Env: env, Capture: g.Stdout})
		if err != nil {
			return nil, err
		}
	}
	return stdout, nil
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
