package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/schedule"
	"github.com/slipway/slipway/plugin/worker"
)

// maxWorkers keeps a large machine from spending its time starting workers.
const maxWorkers = 16

// dryRun holds what tree, diff, check, verify, explain and `generate --app` open: the checkout, the workers and the progress line.
type dryRun struct {
	base     render.Request
	maxSize  limit.Size
	loader   *fleet.Loader
	line     *progress
	cleanUps []func()
}

// runOptions say what a dry run is for.
type runOptions struct {
	// dirs holds the directory that was given in place of --app, if one was.
	dirs []string
	// revision is what the working tree will be compared with, or "".
	revision string
	// deployable means that the manifests are printed, so they must hold no throwaway values.
	deployable bool
	// explains asks each render to say how it came about, and checks asks for every CRD.
	explains, checks bool
	// live describes the running Argo CD that gives the apps.
	live []manifest.Object
}

// start opens a dry run.
func (t *treeFlags) start(cmd *cobra.Command, ui *console, purpose runOptions) (_ *dryRun, err error) {
	options, err := t.fleetOptions(purpose.dirs)
	if err != nil {
		return nil, err
	}
	options.Deployable, options.NeedsCRDs, options.Base.App.Explain = purpose.deployable, purpose.checks, purpose.explains
	if !purpose.deployable {
		options.Base.App.Preview = render.NewPreview()
	}
	options.Inputs.Live = purpose.live
	run := &dryRun{base: options.Base, maxSize: options.MaxSize}
	defer func() {
		if err != nil {
			run.close()
		}
	}()
	run.showProgress(&options, ui)

	sources, err := source.Open(source.Options{
		Base: options.Base, RepoMap: t.repoMap, Revision: purpose.revision, CommitsOnly: t.appsFromServer,
	})
	if err != nil {
		return nil, err
	}
	run.cleanUps = append(run.cleanUps, sources.Close)
	if err := refuseEditedPolicy(cmd.Context(), sources, options.Base.App.Policy.File); err != nil {
		return nil, err
	}
	if err := t.open(sources, cmd.InOrStdin(), &options); err != nil {
		return nil, err
	}

	size := min(max(runtime.GOMAXPROCS(0), 2), maxWorkers)
	workers, err := worker.NewPool(size, options.Base.Host.WorkDir)
	if err != nil {
		return nil, err
	}
	scheduler := schedule.New(workers, schedule.Options{CPUSlots: size})
	run.cleanUps = append(run.cleanUps, workers.Close, scheduler.Close)
	options.Parallel = 2 * size // This keeps the workers busy while other apps look in the cache or download.

	run.loader = fleet.NewLoader(sources, scheduler, options)
	run.line = ui.startProgress()
	return run, nil
}

// refuseEditedPolicy keeps a branch from giving itself the filters, clusters and logins that a policy can grant.
func refuseEditedPolicy(ctx context.Context, sources *source.Sources, file string) error {
	if file == "" {
		return nil
	}
	edited, err := sources.IsEditedByBranch(ctx, file)
	if edited {
		return fmt.Errorf("SLIPWAY_POLICY: the branch changes %s; to trust the new version, name a copy outside the checkout", file)
	}
	return err
}

func (r *dryRun) showProgress(options *fleet.Options, ui *console) {
	options.Progress = func(done, known int, name string) {
		r.line.show(fmt.Sprintf("%d of %d apps: %s", done, known, name))
		ui.log.Debug("render " + name)
	}
	options.Base.Host.Observe = func(e render.Event) {
		if text := strings.TrimSpace(e.Progress); text != "" {
			r.line.show(text)
		}
		if e.Step != "" {
			ui.log.Info(e.Step)
		}
	}
}

// close ends the workers, and clears the progress line so that the result can be printed.
func (r *dryRun) close() {
	r.line.stop()
	for _, cleanUp := range slices.Backward(r.cleanUps) {
		cleanUp()
	}
}
