package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/outputdir"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
)

// verifyFlags say which renderer slipway is compared against.
type verifyFlags struct {
	tree   *treeFlags
	server *api.Options
	dir    string
	helm   *choice
}

func newVerify(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify (--server URL | --against DIR | --against-helm v3|v4)",
		Short: "Compare slipway's objects with another renderer's",
		Long: `Show what would change in the clusters if slipway took the place of another renderer.

With --server, compare each Application of a running Argo CD, at the revision that Argo CD
has and with its cluster's capabilities. This only reads. With --against, compare the apps
of --app with an earlier --output-dir. With --against-helm, compare the two versions of Helm.

The exit status is 0 if all apps are equal, 1 if some differ, and 2 if some could not be compared.`,
		Example: `  slipway verify --server "$ARGOCD_SERVER" --plugins deploy/plugins/lovely.yaml
  slipway verify --against-helm v3 --app testdata/fleet/root.yaml \
    --repo-map https://git.example/platform/shop.git=.`,
		Args: cobra.MaximumNArgs(1),
	}
	shown := addReportFlags(cmd, "show a difference that repeats for each of its objects, and shorten no list")
	flags := &verifyFlags{tree: addTreeFlags(cmd, true), server: addServerFlags(cmd)}
	cmd.Flags().StringVar(&flags.dir, "against", "", "compare with the `DIR` that an earlier generate --output-dir wrote")
	flags.helm = addChoiceFlag(cmd, "against-helm", "", "show what changes on moving from this version of Helm to the other", "v3", "v4")
	cmd.Flags().Lookup("against-helm").DefValue = ""
	cmd.MarkFlagsOneRequired("server", "against", "against-helm")
	cmd.MarkFlagsMutuallyExclusive("server", "against", "against-helm")
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		renders, against, err := flags.load(cmd, ui, args)
		if err != nil {
			return err
		}
		v := diff.Verify(renders, diff.Options{Revision: against, Ignore: shown.ignore, AcceptGaps: flags.tree.skipUnsupported})
		ui.warn(v.Warnings)
		if _, err := cmd.OutOrStdout().Write(view.Verify(v, shown.format.value, shown.full, outputStyle())); err != nil {
			return err
		}
		if err := v.Err(); err != nil {
			return err
		}
		return foundIf(v.Result != diff.Equal)
	})
	return cmd
}

// check returns a usage error for a flag that would be ignored.
func (f *verifyFlags) check(cmd *cobra.Command, dirs []string) error {
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	given := cmd.Flags().Changed
	f.tree.appsFromServer = given("server")
	ignored, why := []string{"insecure", "header"}, "needs --server"
	if given("server") {
		ignored = []string{"app", "recursive", "clusters", "name", "namespace"}
		why = "cannot go with --server, which has the apps and the clusters"
	}
	if i := slices.IndexFunc(ignored, given); i >= 0 {
		return fmt.Errorf("--%s %s", ignored[i], why)
	}
	switch {
	case given("server") && len(dirs) > 0:
		return errors.New("give either a directory or --server")
	case given("against") && !given("app"):
		return errors.New("--against needs --app, with the flags that the directory was written with")
	}
	return f.tree.check(cmd, dirs)
}

// load returns both renderers' apps, and names the other renderer.
func (f *verifyFlags) load(cmd *cobra.Command, ui *console, dirs []string) (_ *fleet.Renders, against string, err error) {
	ctx, purpose := cmd.Context(), runOptions{dirs: dirs}
	var client *api.Client
	if f.tree.appsFromServer {
		if client, err = api.Connect(ctx, *f.server); err != nil {
			return nil, "", err
		}
		setUp, err := client.RenderSetUp(ctx)
		if err != nil {
			return nil, "", err
		}
		if len(setUp.Clusters) == 0 {
			ui.warn([]string{"the token may read no cluster, so only .slipway/ and the flags give their versions and APIs; " +
				"it needs `clusters, get`"})
		}
		purpose.live = setUp.Objects
	}
	run, err := f.tree.start(cmd, ui, purpose)
	if err != nil {
		return nil, "", err
	}
	defer run.close()

	switch {
	case client != nil:
		renders, err := run.loader.LoadAgainstServer(ctx, client)
		return renders, "Argo CD at " + client.URL(), err
	case cmd.Flags().Changed("against-helm"):
		renders, err := run.loader.LoadAgainstHelm(ctx, generators.HelmVersion(f.helm.value))
		return renders, "Helm " + f.helm.value, err
	}
	stored, err := outputdir.Read(f.dir, run.maxSize)
	if err != nil {
		return nil, "", err
	}
	renders, err := run.loader.LoadAgainstStored(ctx, stored)
	return renders, f.dir, err
}
