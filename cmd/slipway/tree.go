package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/review/view"
)

func newTree(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree --app PATH",
		Short: "Show an app-of-apps as a tree",
		Long: `Render the Applications and ApplicationSets in PATH, and all that they lead to,
with no cluster. Show each one's generator, destination, objects, time and errors,
and the objects that two apps both claim.`,
		Example: `  slipway tree --app testdata/fleet/root.yaml --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "a tree for the terminal, a Mermaid flowchart, or JSON", "text", "mermaid", "json")
	flags := addTreeFlags(cmd, true)
	cobra.CheckErr(cmd.MarkFlagRequired("app"))
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		run, err := flags.start(cmd, ui, runOptions{})
		if err != nil {
			return err
		}
		rendered, err := run.loader.Load(cmd.Context())
		run.close()
		if err != nil {
			return err
		}
		ui.warn(rendered.Warnings)
		apps := rendered.Apps.Selected()
		if _, err := cmd.OutOrStdout().Write(view.Tree(apps, format.value, outputStyle())); err != nil {
			return err
		}
		return apps.Err()
	})
	return cmd
}
