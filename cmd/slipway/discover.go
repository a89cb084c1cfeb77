package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/plugin"
)

func newDiscover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover [DIR]",
		Short: "Say whether an app asks for slipway",
		Long: `Print the name of DIR's slipway.yaml if it has one, and otherwise nothing.
This is the discovery command for Argo CD's plugin server.`,
		Example: `  slipway discover testdata/examples/jsonnet`,
	}
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		found, err := plugin.Discover(req)
		if found {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), generators.SettingsFile)
		}
		return err
	})
	return cmd
}
