package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
)

// run runs the steps. With build.stdout it returns what the last one printed.
func (g Generator) run(ctx context.Context, in *generators.Input, s *scratch, steps []step) ([]byte, error) {
	env, err := g.environment(in, s)
	if err != nil {
		return nil, err
	}
	var stdout capture
	for _, st := range steps {
		built := repo.New(s.tree)
		if st.ifMakefile && !slices.ContainsFunc(Makefiles, func(name string) bool { return built.IsFile(path.Join(st.dir, name)) }) {
			continue
		}
		in.Step(st.title())
		log := &stepLog{echo: in.Report, hide: s.hide}
		var out io.Writer = log
		if stdout = (capture{}); g.Stdout {
			out = &stdout
		}
		// A step that printed too much fails on the closed pipe, so that is the cause.
		stepErr := g.runStep(ctx, in, s, st, env, out, log)
		if err := cmp.Or(stdout.err, stepErr); err != nil {
			return nil, fmt.Errorf("build step %q in %s: %w%s", st.title(), place(st.dir), err, log.tail())
		}
	}
	return bytes.Join(stdout.chunks, nil), nil
}

func place(dir string) string {
	if dir == "." {
		return "the repository's root"
	}
	return dir
}

func (g Generator) runStep(ctx context.Context, in *generators.Input, s *scratch, st step, env []string, stdout, stderr io.Writer) error {
	dir, _, err := repo.New(s.tree).Resolve(st.dir)
	if err != nil {
		return err
	}
	command := sandbox.Command{Argv: slices.Clone(st.argv), Dir: filepath.Join(s.repo, dir), Env: env}
	if command.Argv[0] == pipefailShell {
		command.Argv[0] = s.shell // build.env may have changed PATH.
	}
	outcome, err := sandbox.Run(ctx, g.Host.Self, command, stdout, stderr)
	if err != nil {
		return err
	}
	if outcome.Failure != "" {
		return errors.New(outcome.Failure)
	}
	// A shell loop or $(shell) drops a failure, and with it the objects.
	if _, err := os.Lstat(s.failureMark); err == nil {
		return errors.New("jsonnet, kustomize or helm failed, and the step went on without its output")
	}
	if i := slices.IndexFunc(outcome.Unfinished, manifest.HasExtension); i >= 0 {
		return fmt.Errorf("it ended while a background process was writing %s; add a wait", outcome.Unfinished[i])
	}
	if outcome.Strays {
		in.Warnf("build step %q left processes running, which were ended", st.title())
	}
	return nil
}

// maxVariable is the longest variable that Linux lets a program start with.
const maxVariable = 128<<10 - 1

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	oneWord      = regexp.MustCompile(`^[\w/.+-]+$`)
)

func (g Generator) environment(in *generators.Input, s *scratch) ([]string, error) {
	vars := map[string]string{
		"PATH": s.bin + string(os.PathListSeparator) + g.Host.Path, "HOME": s.home, "TMPDIR": s.tmp,
		tools.FailureMark: s.failureMark,
	}
	if g.Host.PlainJsonnet {
		vars[tools.PlainJsonnet] = "true"
	}
	for _, name := range generators.BuildVariables {
		// With build.inputs the result outlives the revision, so it must not see it.
		if len(g.Inputs) == 0 || !strings.HasPrefix(name, generators.Revision) {
			vars[name] = in.Env.Get(name)
		}
	}
	for name, value := range g.Env {
		if !variableName.MatchString(name) {
			return nil, fmt.Errorf("build.env: %q is not a variable's name", name)
		}
		vars[name] = in.Env.Expand(value)
	}
	shell := s.shell
	if !oneWord.MatchString(shell) {
		shell = pipefailShell
	}
	if g.Stdout {
		vars["MAKEFLAGS"] += " -s --no-print-directory"
	}
	vars["MAKEFLAGS"] = strings.TrimSpace(vars["MAKEFLAGS"] + " SHELL=" + shell)

	env := in.Env.PluginEnv()
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, name+"="+vars[name])
	}
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); len(entry) > maxVariable && name != generators.KubeAPIVersions {
			return nil, fmt.Errorf("the variable %s is over 128 KiB, more than a program can be given; put it in a file", name)
		}
	}
	return slices.DeleteFunc(env, func(entry string) bool {
		if len(entry) > maxVariable {
			in.Warn(generators.KubeAPIVersions + " is over 128 KiB, so the build does not get it")
		}
		return len(entry) > maxVariable
	}), nil
}
