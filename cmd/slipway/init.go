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
	return onApp(cmd, func(ctx context.Context, req render.Request) ([]byte, error) {
		req.Host.Phase = render.Init
		_, err := ui.render(ctx, req)
		return nil, err
	})
}
