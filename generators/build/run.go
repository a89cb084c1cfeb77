package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	limits := in.Limits
	logged := limit.NewMeter("the build's log", limits.BuildLog, limit.BuildLogVariable, stop)
	var getter fetch.Getter = in.Remote
	if g.host.NoDownloads {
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
		if st.ifMakefile && !slices.ContainsFunc(makefiles, func(name string) bool { return built.IsFile(path.Join(st.dir, name)) }) {
			continue
		}
		in.Step(st.title())
		log := &stepLog{echo: in.Report, hide: s.hide}
		stderr := logged.Into(log)
		out := stderr
		stdout.Reset()
		if g.Stdout {
			out = limit.NewMeter("the output", limits.Output, limit.OutputVariable, stop).Into(&stdout)
		}
		if err := g.runStep(ctx, in, s, st, env, sandbox.Streams{Stdout: out, Stderr: stderr, Shared: relay}); err != nil {
			tail := log.tail()
			return nil, fmt.Errorf("build step %q in %s: %w%s%s", st.title(), place(st.dir), err, tail, g.host.Sandbox.Hint(tail))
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
		Write: []string{s.repo, s.home, s.tmp}, Sandbox: g.host.Sandbox, Limits: in.Limits,
	}
	command.Sandbox.Read = slices.Concat(command.Sandbox.Read, sandbox.Installed(g.host.Path), []string{s.bin, g.host.Self})
	command.Sandbox.Protect = slices.Concat(command.Sandbox.Protect, []string{s.workDir})
	if command.Argv[0] == pipefailShell {
		command.Argv[0] = s.shell // build.env may have changed PATH.
	}
	outcome, err := sandbox.Run(ctx, g.host.Self, command, streams)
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

// What an error shows of a step's output.
const (
	tailBytes = 2000
	tailLines = 20
)

// stepLog passes a step's output on, and keeps the end of it.
type stepLog struct {
	echo io.Writer
	hide func(string) string

	mu  sync.Mutex
	end []byte
}

func (l *stepLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end = append(l.end, p...)
	if extra := len(l.end) - 4*tailBytes; extra > 0 {
		l.end = append(l.end[:0], l.end[extra:]...)
	}
	return l.echo.Write(p)
}

// tail returns the last lines, indented, to follow an error message.
func (l *stepLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Hiding comes first: a cut could leave half a path.
	text := strings.TrimSpace(l.hide(string(l.end)))
	if text == "" {
		return ""
	}
	if len(text) > tailBytes {
		text = "…" + text[len(text)-tailBytes:]
	}
	lines := strings.Split(strings.ToValidUTF8(text, "?"), "\n")
	return "\n  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
