package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/view"
)

func newDiff(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff REV [DIR]",
		Short: "Show what changes in the objects since a Git revision",
		Long: `Compare the objects rendered at the revision REV with those of the working tree,
for the app in DIR or, with --app, for Applications and all that they lead to.
The exit status is 0 if they are the same, 1 if they differ, and 2 on failure.
An app that fails does not keep the others from being compared.`,
		Example: `  slipway diff HEAD testdata/examples/kustomize/prod
  slipway diff main --app testdata/fleet/root.yaml -o markdown \
    --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "text for the terminal, Markdown for a pull request, JSON for a script, or one web page", "text", "markdown", "json", "html")
	ignore := cmd.Flags().StringArray("ignore", nil, "leave a `FIELD` out of the comparison, such as labels.helm.sh/chart; repeat it for more")
	full := cmd.Flags().Bool("full", false, "show a change that repeats for each of its objects")
	flags := addTreeFlags(cmd, true)
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return flags.check(cmd, args[1:]) }
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		revision := args[0]
		run, err := flags.start(cmd, ui, runOptions{dirs: args[1:], revision: revision})
		if err != nil {
			return err
		}
		before, after, err := run.loader.LoadBoth(cmd.Context(), revision)
		run.close()
		if err != nil {
			return err
		}
		report, err := diff.Compare(before, after, diff.Options{Revision: revision, Ignore: *ignore})
		if err != nil {
			return err
		}
		ui.warn(report.Warnings)
		if _, err := cmd.OutOrStdout().Write(view.Diff(report, format.value, *full, outputStyle())); err != nil {
			return err
		}
		if err := report.Err(); err != nil {
			return err
		}
		return foundIf(len(report.Changes) > 0)
	})
	return cmd
}
