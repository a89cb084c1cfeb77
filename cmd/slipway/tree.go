package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/review"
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
		run, err := flags.open(cmd, ui, nil)
		if err != nil {
			return err
		}
		tree, err := run.Render(cmd.Context())
		run.close()
		if err != nil {
			return err
		}
		text, err := tree.View(format.value, review.TerminalStyle())
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return cmp.Or(err, tree.Err(run.SkipUnsupported))
	})
	return cmd
}
