package main

import (
	"fmt"
	"runtime"

	"github.com/google/go-jsonnet"
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/plugin"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of slipway and of the tools built into it",
		Example: `  slipway version`,
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "slipway    %s\nhelm       %s\nhelm3      %s\nkustomize  %s\njsonnet    %s\ngo         %s %s/%s\n",
				plugin.Version(), helm.Version(generators.Helm4), helm.Version(generators.Helm3), kustomize.Version, jsonnet.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		}),
	}
}
