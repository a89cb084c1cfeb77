package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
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
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limits := g.Host.Limits
	logged := limit.NewMeter("the build's log", limits.BuildLog, limit.BuildLogVariable, stop)
	var getter fetch.Getter = in.Remote
	if g.Host.NoDownloads {
		getter = noDownloads{}
	}
	relay, stopRelay, err := fetch.Relay(ctx, getter)
	if err != nil {
		return nil, err
	}
	defer stopRelay()
	var stdout bytes.Buffer
	for _, st := range steps {
		built := repo.New(s.tree)
		if st.ifMakefile && !slices.ContainsFunc(Makefiles, func(name string) bool { return built.IsFile(path.Join(st.dir, name)) }) {
			continue
		}
		in.Step(st.title())
		log := &stepLog{echo: in.Report, hide: s.hide}
		stderr := logged.Into(log)
		out := stderr
		if stdout.Reset(); g.Stdout {
			out = limit.NewMeter("the output", limits.Output, limit.OutputVariable, stop).Into(&stdout)
		}
		if err := g.runStep(ctx, in, s, st, env, sandbox.Streams{Stdout: out, Stderr: stderr, Shared: relay}); err != nil {
			tail := log.tail()
			return nil, fmt.Errorf("build step %q in %s: %w%s%s", st.title(), place(st.dir), err, tail, g.Host.Sandbox.Hint(tail))
		}
	}
	return stdout.Bytes(), nil
}

type noDownloads struct{}

func (noDownloads) Get(_ context.Context, ref fetch.Ref) (fetch.Download, error) {
	return fetch.Download{}, fmt.Errorf("%s: builds may not use the network; the operator can allow it with SLIPWAY_BUILD_NETWORK", ref)
}

func place(dir string) string {
	if dir == "." {
		return "the repository's root"
	}
	return dir
}

func (g Generator) runStep(ctx context.Context, in *generators.Input, s *scratch, st step, env []string, streams sandbox.Streams) error {
	dir, _, err := repo.New(s.tree).Resolve(st.dir)
	if err != nil {
		return err
	}
	command := sandbox.Command{
		Argv: slices.Clone(st.argv), Dir: filepath.Join(s.repo, dir), Env: env,
		Write: []string{s.repo, s.home, s.tmp}, Sandbox: g.Host.Sandbox, Limits: g.Host.Limits,
	}
	command.Sandbox.Read = slices.Concat(command.Sandbox.Read, sandbox.Installed(g.Host.Path), []string{s.bin, g.Host.Self})
	command.Sandbox.Protect = slices.Concat(command.Sandbox.Protect, []string{s.workDir})
	if command.Argv[0] == pipefailShell {
		command.Argv[0] = s.shell // build.env may have changed PATH.
	}
	outcome, err := sandbox.Run(ctx, g.Host.Self, command, streams)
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
