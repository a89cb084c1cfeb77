package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/plugin/worker"
)

func newParameters() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parameters [DIR]",
		Short: "List the settings that apply to an app",
		Long: `Print the settings that apply to the app in DIR, as JSON for the form in Argo CD's
UI. This is the dynamic parameters command for Argo CD's plugin server.`,
		Example: `  slipway parameters testdata/examples/helm`,
	}
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		form, err := worker.Parameters(cmd.Context(), req)
		if err != nil {
			return err
		}
		enc := json.NewEncoder(cmd.OutOrStdout())
		enc.SetIndent("", "  ")
		return enc.Encode(form)
	})
	return cmd
}
