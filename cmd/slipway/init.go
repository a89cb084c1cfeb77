package main

import (
	"github.com/spf13/cobra"
)

func newInit(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Do an app's work ahead of generate",
		Long: `Build or evaluate the app in DIR, and leave the result in the work directory for
the next generate with the same input.`,
		Example: `  slipway init testdata/examples/autotools/apps/web --verbose`,
	}
	// One set of flags serves both commands.
	addOutputFlag(cmd, "", manifestFormats...)
	cobra.CheckErr(cmd.Flags().MarkHidden("output"))
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		req.Init = true
		_, err = ui.render(cmd.Context(), req)
		return err
	})
	return cmd
}
