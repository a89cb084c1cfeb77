// Slipway renders Kubernetes manifests for Argo CD, as its config management
// plugin and on the command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/cmd/slipway/startup"
	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/plugin/worker"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
	// diff, check and verify follow `argocd app diff`.
	exitFound         = 1
	exitReviewFailure = 2
)

// errFound is how diff, check and verify exit with 1 and say nothing more.
var errFound = errors.New("there are differences or findings")

func foundIf(found bool) error {
	if found {
		return errFound
	}
	return nil
}

func main() {
	startup.Finish()
	os.Exit(run(filepath.Base(os.Args[0]), os.Args[1:]))
}

// run lets one binary play several parts, by the name it was started under.
func run(name string, args []string) int {
	switch {
	case slices.Contains(tools.Names, name):
		return tools.Run(name, args)
	case name == worker.Name:
		return helperStatus(name, worker.Serve())
	case name == sandbox.SupervisorName:
		return helperStatus(name, sandbox.Supervise())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ui := newConsole()
	root := newRoot(ui)
	root.SetArgs(args)
	root.SetOut(os.Stdout)
	root.SetErr(os.Stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, errFound) {
		return exitFound
	}
	if _, failed := errors.AsType[failure](err); failed {
		ui.log.Error(err)
		if slices.Contains([]string{"diff", "check", "verify"}, cmd.Name()) {
			return exitReviewFailure
		}
		return exitFailure
	}
	ui.log.Errorf("%v\nRun '%s --help' for usage.", err, cmd.CommandPath())
	return exitUsage
}

func helperStatus(name string, err error) int {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return exitFailure
	}
	return 0
}

func newRoot(ui *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Render Kubernetes manifests for Argo CD",
		Long: `slipway turns a directory of a Git repository into Kubernetes manifests, with
Helm, Kustomize, Jsonnet, Helmfile, configure and make, or plain files. It also renders
Flux and Cluster API repositories. It runs as Argo CD's config management plugin, and
gives the same result on your own machine.

To see what a change does to your Applications, start with: slipway diff main --app .`,
		Example: `  slipway generate testdata/examples/helm
  slipway generate testdata/examples/kustomize/prod -o json`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	ui.addFlags(root.PersistentFlags())
	root.AddCommand(newGenerate(ui), newExplain(ui), newTree(ui), newDiff(ui), newCheck(ui), newVerify(ui), newExport(ui))
	root.AddCommand(newInit(ui), newDiscover(), newParameters(), newServe(ui), newHealth(), newCache(), newVersion())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  slipway completion bash"
		// Only a command that can run has its arguments checked.
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	return root
}

// failure is an error in doing what was asked. Any other is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// action adapts a command's work to cobra.
func action(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}
