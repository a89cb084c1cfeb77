package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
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
AppProject. The exit status is 0 if all is well, 1 for findings, and 2 on failure.`,
		Example: `  slipway check testdata/examples/helm --kube-version 1.33
  slipway check --app testdata/fleet --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "text for the terminal, JSON for a script, or annotations for GitHub Actions", "text", "json", "github")
	crdPaths := cmd.Flags().StringArray("crds", nil, "a file or directory of CRDs besides those that the apps render, as `PATH`; repeat it for more")
	base := cmd.Flags().String("base", "", "report only what is new since the Git revision `REV`")
	flags := addTreeFlags(cmd, true)
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		crds, err := readObjects(*crdPaths, "CustomResourceDefinition", manifest.Object.IsCRD)
		if err != nil {
			return err
		}
		run, err := flags.start(cmd, ui, runOptions{dirs: args, revision: *base})
		if err != nil {
			return err
		}
		verdict, err := checkApps(cmd.Context(), run, crds, *base)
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

func checkApps(ctx context.Context, run *dryRun, crds []manifest.Object, base string) (verdict *check.Verdict, err error) {
	options := check.Options{KubeVersion: run.base.App.Env[generators.KubeVersion], CRDs: crds}
	var before, after *fleet.Fleet
	if base == "" {
		after, err = run.loader.Load(ctx)
	} else {
		before, after, err = run.loader.LoadBoth(ctx, base)
	}
	if err != nil {
		return nil, err
	}
	verdict, err = check.Run(after, options)
	if err != nil {
		return nil, err
	}
	if before != nil {
		earlier, err := check.Run(before, options)
		if err != nil {
			return nil, err
		}
		verdict.Without(earlier)
	}
	verdict.SetFiles(run.loader.ObjectFiles(ctx, verdict.AppsWithFindings()))
	return verdict, nil
}
