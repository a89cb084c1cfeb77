// Package tools holds the jsonnet, kustomize and helm commands that a build finds
// on its PATH, a wrapper of make, and a stand-in for argocd-vault-plugin. Each runs in a
// process of its own, inside the build, with the usual flags of the program it stands for.
package tools

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/sops"
)

// Names are the names under which the slipway binary acts as a tool.
var Names = []string{"jsonnet", "kustomize", "helm", Make, avp.Program}

// FailureMark is the variable that names a file to create when a render
// fails, so that the build fails even if its recipe ignores the exit status.
const FailureMark = "SLIPWAY_TOOL_FAILURE"

// Dir is the variable that names the directory of these tools.
const Dir = "SLIPWAY_TOOLS"

// PlainJsonnet is the variable that turns off the faster Jsonnet functions.
const PlainJsonnet = "SLIPWAY_PLAIN_JSONNET"

// Rebuilds is the variable that lets `helm dependency` replace a chart's archives.
const Rebuilds = "SLIPWAY_TOOL_REBUILDS"

// probeError is a failure that loses no objects, as of a command that a recipe may only be probing for.
type probeError struct{ error }

var errUnsupported = probeError{errors.New("is not offered by slipway's built-in version")}

// Run runs the named tool, and returns its exit status.
func Run(name string, args []string) int {
	var err error
	switch name {
	case "jsonnet":
		err = runJsonnet(args)
	case "kustomize":
		err = runKustomize(args)
	case Make:
		err = runMake(args)
	case avp.Program:
		err = runVaultPlugin(args)
	default:
		err = runHelm(args)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	_, isProbe := errors.AsType[probeError](err)
	if mark := os.Getenv(FailureMark); mark != "" && !isProbe {
		_ = os.WriteFile(mark, nil, 0o644) // The exit status still tells.
	}
	return 1
}

var errNoKeys = errors.New("a build has no keys; leave the file among its outputs, which are decrypted afterwards")

// withInput runs work with the whole file system as the repository, since a
// recipe may name any path that the build can read.
func withInput(target string, work func(*generators.Input) error) error {
	abs, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	in := &generators.Input{Repo: repo.New(repo.Machine()), Env: generators.NewEnv(nil, generators.Dialect{}), Report: &generators.Report{}}
	in.ShallowDependencies = os.Getenv(Rebuilds) != ""
	in.Parser.Limits = &in.Limits
	in.Limits, err = limit.Read()
	if err != nil {
		return err
	}
	in.HelmVersion, err = helmVersion()
	if err != nil {
		return err
	}
	// What a tool decrypted would be written to the build's directory.
	in.Keys = func() *sops.Keyring {
		return sops.ProjectKeys(func() (sops.Project, error) { return sops.Project{}, errNoKeys })
	}
	relay := fetch.Relayed{Shared: sync.OnceValues(sandbox.SharedSocket)}
	in.Remote = generators.NewRemote(withRepositories{relay}, os.TempDir())
	defer in.Remote.Close()
	in.Dir, _, err = in.Repo.Resolve(repo.Join(".", abs))
	if err != nil {
		return err
	}
	parent := worker{relay}
	if err := parent.setUpCharts(in); err != nil {
		return err
	}
	if err = work(in); err == nil {
		err = parent.sendNotes(in)
	} else {
		err = cause.Reword(err, in.Redact(err.Error()))
	}
	warnings, _ := in.Notes()
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	return err
}

// readArg reads a file named on the command line, where "-" is standard input.
func readArg(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(name)
}

// emit writes to the named file or, with no name, to standard output.
func emit(name string, data []byte, createDirs bool) error {
	if name == "" {
		_, err := os.Stdout.Write(data)
		return err
	}
	if createDirs {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
	}
	return os.WriteFile(name, data, 0o644)
}

func printLine(line string) error { return emit("", []byte(line+"\n"), false) }
