package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/plugin/server"
)

func newHealth() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Check that the sidecar is serving",
		Long: `Exit with status 0 if the plugin's socket answers, and the server can write to its
work directory. This is the container's probe.`,
		Example: `  slipway health`,
		Args:    cobra.NoArgs,
	}
	identity := addIdentityFlags(cmd)
	timeout := cmd.Flags().Duration("timeout", 5*time.Second, "how long to wait for an answer")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		id, err := identity()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		return server.Probe(ctx, id)
	})
	return cmd
}
