package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/render"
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
	return onApp(cmd, func(ctx context.Context, req render.Request) ([]byte, error) {
		req.Init = true
		_, err := ui.render(ctx, req)
		return nil, err
	})
}
