package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/watchdog"
)

func newParameters() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "parameters [DIR]",
		Short: "List the settings that apply to an app",
		Long: `Print the settings that apply to the app in DIR, as JSON for the form in Argo CD's
UI. This is the dynamic parameters command for Argo CD's plugin server.`,
		Example: `  slipway parameters testdata/examples/helm`,
	}
	return onApp(cmd, func(ctx context.Context, req render.Request) ([]byte, error) {
		if err := muteLibraries(); err != nil {
			return nil, err
		}
		form, err := watchdog.Run(ctx, req, render.Form)
		text, _ := json.MarshalIndent(form, "", "  ") // Strings always encode.
		return append(text, '\n'), err
	})
}
