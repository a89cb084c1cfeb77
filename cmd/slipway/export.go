package main

import (
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/manifest"
)

func newExport(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --server URL",
		Short: "Print what dry runs need to know about a running Argo CD",
		Long: `Print Argo CD's version, settings and projects, and its clusters with their labels,
annotations, version and APIs. It only reads, and prints no credential. Commit the
output under .slipway/, where every dry run finds it.`,
		Example: `  mkdir -p .slipway
  slipway export --server "$ARGOCD_SERVER" > .slipway/argocd.yaml`,
		Args: cobra.NoArgs,
	}
	server := addServerFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("server"))
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		client, err := api.Connect(cmd.Context(), *server)
		if err != nil {
			return err
		}
		setUp, err := client.Export(cmd.Context())
		if err != nil {
			return err
		}
		ui.warn(setUp.Warnings)
		_, err = cmd.OutOrStdout().Write(manifest.Stream(setUp.Objects))
		return err
	})
	return cmd
}
