package build

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
)

// Step is a shell line, or else a program with its arguments.
type Step struct {
	Line string
	Argv []string
}

// step is a Step that is ready to run.
type step struct {
	name string
	argv []string
	dir  string
	// ifMakefile skips the step where configure wrote no Makefile.
	ifMakefile bool
}

// pipefailShell is on a build's PATH, and is the SHELL of its recipes.
const pipefailShell = "slipway-shell"

func (g Generator) plan(in *generators.Input) ([]step, error) {
	dir, err := g.directory(in)
	if err != nil {
		return nil, err
	}
	if len(g.Steps) == 0 {
		return g.defaultSteps(in, dir)
	}
	var steps []step
	for _, s := range g.Steps {
		next := step{name: s.Line, argv: []string{pipefailShell, "-e", "-c", "--", s.Line}, dir: dir}
		if len(s.Argv) > 0 {
			next.name, next.argv = strings.Join(s.Argv, " "), slices.Clone(s.Argv)
			if shell := path.Base(s.Argv[0]); (shell == "sh" || shell == "bash") && !strings.HasPrefix(s.Argv[0], ".") {
				next.argv[0] = pipefailShell
			}
		}
		steps = append(steps, next)
	}
	return steps, nil
}

func (g Generator) defaultSteps(in *generators.Input, dir string) ([]step, error) {
	var steps []step
	if in.Repo.IsFile(path.Join(dir, "configure.ac")) {
		steps = append(steps, step{name: "autoreconf -if", argv: []string{"autoreconf", "-if"}, dir: dir})
	}
	if len(steps) > 0 || in.Repo.IsFile(path.Join(dir, "configure")) {
		// A shell also runs a configure that has no #! line.
		argv := append([]string{pipefailShell, "-c", `./configure "$@"`, "configure"}, g.ConfigureArgs...)
		steps = append(steps, step{name: "./configure", argv: argv, dir: dir})
	} else if len(g.ConfigureArgs) > 0 {
		return nil, fmt.Errorf("build.configureArgs is set, but %s has no configure or configure.ac", dir)
	}
	// File times mean nothing here, so -B runs every rule. Automake would then
	// remake its Makefile for ever, but for -o.
	last := step{
		name:       strings.Join(append([]string{"make"}, g.Targets...), " "),
		argv:       append([]string{"make", "-B", "-o", "Makefile", "AM_MAKEFLAGS=-o Makefile", "--"}, g.Targets...),
		dir:        dir,
		ifMakefile: len(steps) > 0 && g.MakeDir == "" && len(g.Targets) == 0,
	}
	if g.MakeDir != "" {
		last.dir = in.Path(g.MakeDir)
		if last.dir == ".." || strings.HasPrefix(last.dir, "../") {
			return nil, fmt.Errorf("build.makeDir: %s leads outside the repository", last.dir)
		}
	}
	return append(steps, last), nil
}

// shorten cuts a step's name to fit in a message.
func shorten(title string) string {
	const most = 60
	name, _, more := strings.Cut(strings.TrimSpace(title), "\n")
	if runes := []rune(name); len(runes) > most {
		name, more = string(runes[:most]), true
	}
	if more {
		name += " …"
	}
	return name
}
