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

	"github.com/slipway/slipway/generators/build/tools"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/plugin/worker"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
	// diff follows `argocd app diff`.
	exitDifferent   = 1
	exitDiffFailure = 2
)

func main() { os.Exit(run(filepath.Base(os.Args[0]), os.Args[1:])) }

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
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, errDifferent) {
		return exitDifferent
	}
	if _, failed := errors.AsType[failure](err); failed {
		if ui.log.Error(err); cmd.Name() == "diff" {
			return exitDiffFailure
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
