package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
)

func newDiscover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover [DIR]",
		Short: "Say whether an app asks for slipway",
		Long: `Print the name of DIR's slipway.yaml if it has one, and otherwise nothing.
This is the discovery command for Argo CD's plugin server.`,
		Example: `  slipway discover testdata/examples/jsonnet`,
	}
	return onApp(cmd, func(ctx context.Context, req render.Request) ([]byte, error) {
		if found, err := render.Discover(ctx, req); !found {
			return nil, err
		}
		return []byte(generators.SettingsFile + "\n"), nil
	})
}
