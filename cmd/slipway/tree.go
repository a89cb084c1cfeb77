package main

import (
	"github.com/spf13/cobra"
)

func newTree(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree --app FILE",
		Short: "Show an app-of-apps as a tree",
		Long: `Render the Applications and ApplicationSets in FILE, and all that they lead to,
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
		view := treeView{tree: run.Render(cmd.Context(), run.objects), style: terminalStyle()}
		run.close()
		if view.claims, err = view.tree.Claims(); err != nil {
			return err
		}
		if _, err := cmd.OutOrStdout().Write(view.as(format.value)); err != nil {
			return err
		}
		return view.tree.Err(flags.skipUnsupported)
	})
	return cmd
}
