package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/plugin/server"
)

func newServe(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Be Argo CD's plugin sidecar",
		Long: `Serve Argo CD's plugin protocol, in place of argocd-cmp-server, on slipway.sock
in the directory that ARGOCD_PLUGINSOCKFILEPATH names, and on a socket for each of
--plugins. On SIGTERM, finish the running requests and exit.`,
		Example: `  slipway serve --discover --logformat text`,
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	identity := addIdentityFlags(cmd)
	discover := f.Bool("discover", false, "also take apps that have a slipway.yaml and name no plugin")
	gitCreds := f.Bool("provide-git-creds", false, "ask Argo CD for the login of each app's repository, for its mirror and the same server")
	plugins := addPluginsFlag(cmd)
	metrics := f.String("metrics-address", "", "serve Prometheus metrics at this `HOST:PORT`")
	// The stock server's tracing flags are accepted, so that a container's arguments can stay.
	for _, name := range []string{"otlp-address", "otlp-insecure", "otlp-headers", "otlp-attrs", "otlp-sample-ratio"} {
		f.String(name, "", "")
		f.Lookup(name).Hidden = true
	}
	f.Lookup("otlp-insecure").NoOptDefVal = "true"

	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		if err := serverLogs(cmd, ui); err != nil {
			return err
		}
		config, err := server.ConfigFromEnv()
		if err != nil {
			return err
		}
		config.Identity, err = identity()
		if err == nil {
			config.Plugins, err = argocd.ReadPlugins(plugins(), parseGenerateFlags)
		}
		if err != nil {
			return err
		}
		if f.Changed("discover") {
			config.Discover = *discover
		}
		if f.Changed("provide-git-creds") {
			config.ProvideGitCreds = *gitCreds
		}
		if f.Changed("otlp-address") {
			ui.log.Warn("--otlp-address has no effect: slipway exports metrics, not traces")
		}
		for _, entry := range limit.Unitless() {
			ui.log.Warnf("%s counts bytes; give a unit, such as Mi, if more is meant", entry)
		}
		config.MetricsAddress = *metrics
		return server.Run(cmd.Context(), config, ui.log)
	})
	return cmd
}

// addIdentityFlags adds the flags that decide which socket is meant.
func addIdentityFlags(cmd *cobra.Command) func() (server.Identity, error) {
	name := cmd.Flags().String("name", "", "the plugin's name (default: that in plugin.yaml, or slipway)")
	dir := cmd.Flags().String("config-dir-path", server.DefaultConfigDir, "the `DIR` of an optional plugin.yaml")
	return func() (server.Identity, error) {
		id, err := server.ReadIdentity(*dir)
		id.Name = cmp.Or(*name, id.Name)
		return id, err
	}
}

// serverLogs gives the logs the stock server's defaults and variables.
func serverLogs(cmd *cobra.Command, ui *console) error {
	const formatVariable, levelVariable = "ARGOCD_CMP_SERVER_LOGFORMAT", "ARGOCD_CMP_SERVER_LOGLEVEL"
	if !cmd.Flags().Changed("logformat") {
		if err := ui.setFormat(cmp.Or(os.Getenv(formatVariable), "json")); err != nil {
			return fmt.Errorf("%s: %w", formatVariable, err)
		}
	}
	if _, plain := ui.log.Formatter.(plainFormat); plain {
		ui.log.SetFormatter(&logrus.TextFormatter{FullTimestamp: true})
	}
	if !cmd.Flags().Changed("loglevel") {
		if err := ui.setLevel(cmp.Or(os.Getenv(levelVariable), "info")); err != nil {
			return fmt.Errorf("%s: %w", levelVariable, err)
		}
	}
	return nil
}
