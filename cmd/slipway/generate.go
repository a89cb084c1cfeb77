package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/plugin"
)

func newGenerate(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Print an app's manifests",
		Long: `Print the manifests of the app in DIR, and nothing else. On failure, print none.
If init has run for the same input, its result is used.`,
		Example: `  slipway generate testdata/examples/autotools/apps/web
  slipway generate testdata/examples/helm --name shop -p helm.parameters=replicas=3
  slipway generate testdata/examples/directory -o list`,
	}
	format := addOutputFlag(cmd, "a YAML stream, one List in YAML, or that List in JSON")
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		result, err := ui.render(cmd.Context(), req)
		if err != nil {
			return err
		}
		text, err := result.Encode(plugin.Format(format.value))
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(text)
		return err
	})
	return cmd
}
