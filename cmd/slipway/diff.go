package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/review"
)

// errDifferent is diff's way to exit with 1 and say nothing more.
var errDifferent = errors.New("the objects differ")

func newDiff(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff REV [DIR]",
		Short: "Show what changes in the objects since a Git revision",
		Long: `Compare the objects rendered at the revision REV with those of the working tree,
for the app in DIR or, with --app, for Applications and all that they lead to.
The exit status is 0 if they are the same, 1 if they differ, and 2 on failure.`,
		Example: `  slipway diff HEAD testdata/examples/kustomize/prod
  slipway diff main --app testdata/fleet/root.yaml -o markdown \
    --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "text for the terminal, or Markdown for a pull request", "text", "markdown")
	flags := addTreeFlags(cmd, true)
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error { return flags.check(cmd, args[1:]) }
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		run, err := flags.open(cmd, ui, args[1:])
		if err != nil {
			return err
		}
		changes, warnings, err := compare(cmd, run, flags, args[0])
		run.close()
		if err != nil {
			return err
		}
		ui.warn(warnings)
		text := review.DiffText(changes, review.TerminalStyle())
		if format.value == "markdown" {
			text = review.DiffMarkdown(changes, warnings)
		}
		if _, err := cmd.OutOrStdout().Write(text); err != nil || len(changes) == 0 {
			return err
		}
		return errDifferent
	})
	return cmd
}

func compare(cmd *cobra.Command, run *dryRun, flags *treeFlags, revision string) (changes []review.Change, warnings []string, err error) {
	var c review.Comparison
	if flags.file == "" {
		c, err = run.CompareDir(cmd.Context(), revision)
	} else {
		c, err = run.CompareApps(cmd.Context(), revision, run.name, run.objects)
	}
	if err == nil {
		err = c.After.Err(flags.skipUnsupported)
	}
	if before := c.Before.Err(flags.skipUnsupported); err == nil && before != nil {
		err = fmt.Errorf("at %s: %w", revision, before)
	}
	if err == nil {
		changes, err = run.Changes(cmd.Context(), c)
	}
	return changes, c.After.Warnings(), err
}
