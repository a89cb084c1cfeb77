package main

import (
	"slices"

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
Write REV... for the merge base of REV and HEAD.

The exit status is 0 if nothing changes, and 1 if something does. It is 2 if the change
breaks an app, or may affect an app that could not be examined. An app that already
failed, and that the change does not touch, is only listed.`,
		Example: `  slipway diff HEAD testdata/examples/kustomize/prod
  slipway diff main --app testdata/fleet/root.yaml -o markdown \
    --repo-map https://git.example/platform/shop.git=.`,
	}
	shown := addReportFlags(cmd, "show a change that repeats for each of its objects, and list every changed file")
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
		report := diff.Compare(before, after, diff.Options{Revision: revision, Ignore: shown.ignore, AcceptGaps: flags.skipUnsupported})
		text := view.Diff(report, shown.format.value, shown.full, outputStyle())
		if len(text) == 0 {
			ui.warn(slices.Concat(view.FileNotes(report), report.Assumptions))
		}
		ui.warn(report.Warnings)
		if _, err := cmd.OutOrStdout().Write(text); err != nil {
			return err
		}
		if err := report.Err(); err != nil {
			return err
		}
		return foundIf(report.Status != diff.StatusUnchanged)
	})
	return cmd
}
