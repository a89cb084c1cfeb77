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
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sops"
)

// Options say how a Session is set up.
type Options struct {
	// Inputs and Env are as build.inputs and build.env.
	Inputs []string
	Env    map[string]string
	// OtherTool means that the commands are another tool's, not a Makefile's: files keep their bytes.
	OtherTool bool
	// Helmfile lets helm download with no network, and decrypt with the project's keys.
	Helmfile bool
	// RunsEveryRule means that make is given -B, and needs no other help.
	RunsEveryRule bool
}

// Session is a scratch copy of the repository, in which commands run in the sandbox.
type Session struct {
	*scratch
	Options
	in     *generators.Input
	host   generators.Host
	env    map[string]string
	relay  *os.File
	logged *limit.Meter
	stop   context.CancelCauseFunc
}

// Open calls work with a new Session, and removes that afterwards.
func Open[T any](ctx context.Context, in *generators.Input, o Options, work func(context.Context, *Session) (T, error)) (result T, err error) {
	var none T
	s := &Session{Options: o, in: in}
	s.host, err = in.Host()
	if err != nil {
		return none, fmt.Errorf("%s: %w", in.Dir, err)
	}
	if len(o.Inputs) == 0 {
		in.Volatile("the build does not list its build.inputs")
	}
	if len(in.Plugin.Env)+len(in.Plugin.Read) > 0 {
		in.Secret.Store(true) // What a plugin is granted mostly opens secrets.
	}
	in.Step("copy the repository")
	s.scratch, err = newScratch(s.host, o.OtherTool)
	if err != nil {
		return none, fmt.Errorf("cannot prepare the build: %w", err)
	}
	defer func() {
		err = errors.Join(err, s.remove())
		if err != nil {
			result, err = none, cause.Reword(err, s.hide(err.Error()))
		}
	}()
	if err := s.copy(ctx, in, o.Inputs); err != nil {
		return none, err
	}
	s.env, err = s.environment()
	if err != nil {
		return none, err
	}
	if !o.RunsEveryRule {
		if err := s.wrapMake(); err != nil {
			return none, err
		}
	}
	if in.NoSecrets {
		if err := s.replaceVaultPlugin(); err != nil {
			return none, err
		}
	}
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.logged = limit.NewMeter("the build's log", in.Limits.BuildLog, limit.BuildLogVariable, s.stop)
	relay, stopRelay, err := fetch.Relay(ctx, s)
	if err != nil {
		return none, err
	}
	defer stopRelay()
	s.relay = relay
	return work(ctx, s)
}

// Get answers the tools inside the sandbox.
func (s *Session) Get(ctx context.Context, ref fetch.Ref) (_ fetch.Download, err error) {
	if answer, isQuestion, err := tools.AnswerAboutCharts(ctx, s.in, ref); isQuestion {
		return fetch.Download{Data: answer}, err
	}
	if ref.Kind == tools.VaultQuestion {
		return tools.AnswerAboutVault(s.in, ref)
	}
	if ref.Kind != tools.Decrypted {
		if s.host.NoDownloads && !s.Helmfile {
			return fetch.Download{}, fmt.Errorf("%s: builds may not use the network; the operator can allow it with SLIPWAY_BUILD_NETWORK", ref)
		}
		return s.in.Remote.Get(ctx, ref)
	}
	name, inRepository := strings.CutPrefix(ref.URL, s.repo+"/")
	if !s.Helmfile || !inRepository {
		return fetch.Download{}, errors.New("only a helmfile can have a file decrypted, and only one in the repository")
	}
	data, err := s.Files().ReadFile(name)
	if err == nil {
		format, _ := sops.Detect(name, data)
		data, err = s.in.DecryptAs(name, data, format)
	}
	return fetch.Download{Data: data}, err
}

// ForgetFailure lets later commands succeed, after one whose tools were meant to fail.
func (s *Session) ForgetFailure() error { return os.RemoveAll(s.failureMark) }

// Files returns the copy as it is now.
func (s *Session) Files() *repo.FS { return repo.New(s.tree) }

// WriteFile changes the copy. A link that a command has made cannot lead it outside.
func (s *Session) WriteFile(name string, data []byte) error { return s.tree.WriteFile(name, data) }

// Abs returns where the commands find a file or directory of the copy.
func (s *Session) Abs(name string) (string, error) {
	_, _, err := s.Files().Resolve(name)
	return filepath.Join(s.repo, name), err
}

// HelmPlugins returns the directory that lists the plugins whose work our helm does.
func (s *Session) HelmPlugins() string { return filepath.Join(s.bin, "plugins") }

// Find returns the path of a program of the machine's.
func (s *Session) Find(program string) (string, bool) { return lookPath(s.host.Path, program) }

// Command is one program to run.
type Command struct {
	// Title names it in progress and in errors.
	Title string
	Argv  []string
	// Dir is relative to the repository.
	Dir string
	// Env is all its variables. The default is Session.Env.
	Env   map[string]string
	Stdin []byte
	// Capture returns its standard output, which otherwise goes to the log.
	Capture bool
}

// Run runs a command to its end.
func (s *Session) Run(ctx context.Context, c Command) ([]byte, error) {
	title := shorten(c.Title)
	s.in.Step(title)
	var stdout bytes.Buffer
	log := &stepLog{echo: s.in.Report, hide: s.hide}
	stderr := s.logged.Into(log)
	streams := sandbox.Streams{Stdout: stderr, Stderr: stderr, Shared: s.relay}
	if c.Capture {
		streams.Stdout = limit.NewMeter("the output", s.in.Limits.Output, limit.OutputVariable, s.stop).Into(&stdout)
	}
	if c.Stdin != nil {
		streams.Stdin = bytes.NewReader(c.Stdin)
	}
	err := s.run(ctx, c, streams)
	tail := log.tail()
	if err == nil && c.Capture && stdout.Len() == 0 && missingProgram(tail).isKnown() {
		err = errors.New("it printed nothing") // A pipe has dropped the shell's failure.
	}
	if err == nil {
		return stdout.Bytes(), nil
	}
	err = fmt.Errorf("build step %q in %s: %w%s%s", title, place(c.Dir), err, tail, s.hint(err.Error()+tail))
	if sent := s.in.Repo.Sent(); sent != "." {
		err = fmt.Errorf("%w\nIf it needs a path outside %s, that %w", err, sent, repo.ErrNotSent)
	}
	return nil, err
}

func place(dir string) string {
	if dir == "." {
		return "the repository's root"
	}
	return dir
}

func (s *Session) run(ctx context.Context, c Command, streams sandbox.Streams) error {
	dir, _, err := s.Files().Resolve(c.Dir)
	if err != nil {
		return err
	}
	env, err := s.entries(c.Env)
	if err != nil {
		return err
	}
	command := sandbox.Command{
		Argv: slices.Clone(c.Argv), Dir: filepath.Join(s.repo, dir), Env: env,
		Write: []string{s.repo, s.home, s.tmp}, Scratch: s.root, Sandbox: s.host.Sandbox.WithPrograms(s.host.Path), Limits: s.in.Limits,
	}
	if s.in.NoSecrets {
		withoutVaultPluginPaths(command.Argv)
	}
	command.Sandbox.Read = append(command.Sandbox.Read, s.bin, s.host.Self)
	// Package managers put links on PATH, to programs that they keep elsewhere.
	if program, found := s.Find(path.Base(c.Argv[0])); found {
		command.Sandbox.Read = append(command.Sandbox.Read, program)
	}
	if program := s.env[tools.RealMake]; program != "" {
		command.Sandbox.Read = append(command.Sandbox.Read, program)
	}
	command.Sandbox.Protect = slices.Concat(command.Sandbox.Protect, []string{s.workDir})
	if command.Argv[0] == pipefailShell {
		command.Argv[0] = s.shell // build.env may have changed PATH.
	}
	outcome, err := sandbox.Run(ctx, s.host.Self, command, streams)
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
		s.in.Warnf("build step %q left processes running, which were ended", shorten(c.Title))
	}
	return nil
}

// Objects is Input.Printed, for a text that may hold the scratch directory's path.
func (s *Session) Objects(source string, text []byte) ([]manifest.Object, error) {
	return s.in.Printed(source, outputs{in: s.in, scratch: s.scratch}.portable(source, text))
}
