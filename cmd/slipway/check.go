package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/review/check"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
)

func newCheck(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Say whether the cluster and Argo CD would accept the objects",
		Long: `Render the app in DIR or, with --app, Applications and all that they lead to. With
no cluster, hold each object to its schema and to --kube-version, and each app to its
AppProject. The exit status is 0 if all is well, 1 for findings, and 2 on failure.
With --base, a finding or a failure that the revision has too does not count.`,
		Example: `  slipway check testdata/examples/helm --kube-version 1.33
  slipway check --app testdata/fleet --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "text for the terminal, JSON for a script, or annotations for GitHub Actions", "text", "json", "github")
	base := cmd.Flags().String("base", "", "report only what is new since the Git revision `REV`")
	flags := addTreeFlags(cmd, true)
	const crdsUsage = "a file or directory of CRDs besides those that the apps render, as `PATH`; repeat it for more"
	cmd.Flags().StringArrayVar(&flags.crds, "crds", nil, crdsUsage)
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		run, err := flags.start(cmd, ui, runOptions{dirs: args, revision: *base, checks: true})
		if err != nil {
			return err
		}
		verdict, err := checkApps(cmd.Context(), run, *base)
		run.close()
		if err != nil {
			return err
		}
		ui.warn(verdict.Warnings)
		if _, err := cmd.OutOrStdout().Write(view.Check(verdict, format.value, outputStyle())); err != nil {
			return err
		}
		if err := verdict.Err(); err != nil {
			return err
		}
		return foundIf(len(verdict.Findings) > 0)
	})
	return cmd
}

func checkApps(ctx context.Context, run *dryRun, base string) (*check.Verdict, error) {
	verdict, err := loadAndCheck(ctx, run.loader, base, check.Options{KubeVersion: run.base.App.Env[generators.KubeVersion]})
	if err != nil {
		return nil, err
	}
	verdict.SetFiles(run.loader.ObjectFiles(ctx, verdict.AppsWithFindings()))
	return verdict, nil
}

func loadAndCheck(ctx context.Context, loader *fleet.Loader, base string, options check.Options) (*check.Verdict, error) {
	if base == "" {
		rendered, err := loader.Load(ctx)
		if err != nil {
			return nil, err
		}
		return check.Run(rendered, options)
	}
	before, after, err := loader.LoadBoth(ctx, base)
	if err != nil {
		return nil, err
	}
	return check.Since(before, after, options)
}
