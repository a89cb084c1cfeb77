package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/outputdir"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/fleet"
)

func newGenerate(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate [DIR]",
		Short: "Print an app's manifests",
		Long: `Print the manifests of the app in DIR, and nothing else. On failure, print none.
If init has run for the same input, its result is used.

With --app, render Applications and ApplicationSets as Argo CD would.`,
		Example: `  slipway generate testdata/examples/autotools/apps/web
  slipway generate testdata/examples/helm --name shop -p helm.parameters=replicas=3
  slipway generate --app testdata/fleet/root.yaml --recursive --output-dir rendered \
    --repo-map https://git.example/platform/shop.git=.`,
	}
	format := addOutputFlag(cmd, "a YAML stream, one List in YAML, or that List in JSON", manifestFormats...)
	flags := addTreeFlags(cmd, false)
	outputDir := cmd.Flags().String("output-dir", "", "write a folder for each app and a file for each object into `DIR`")
	cmd.MarkFlagsMutuallyExclusive("output", "output-dir")
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		var result *render.Result
		var err error
		if len(flags.apps) == 0 {
			result, err = generateDir(cmd, ui, flags, args)
		} else {
			result, err = generateApps(cmd, ui, flags, *outputDir)
		}
		if result == nil {
			return err
		}
		text, err := render.Print(result.Manifests, format.value)
		if err != nil {
			return err
		}
		// Nothing is left to clean up, so a signal may end a write that blocks.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		_, err = cmd.OutOrStdout().Write(text)
		return err
	})
	return cmd
}

func generateDir(cmd *cobra.Command, ui *console, flags *treeFlags, args []string) (*render.Result, error) {
	req, err := flags.request(args)
	if err != nil {
		return nil, err
	}
	if req.App.Placeholders && os.Getenv(generators.AppName) != "" {
		return nil, render.ErrPlaceholders
	}
	return ui.render(cmd.Context(), req)
}

// generateApps returns nothing to print if it has written to outputDir.
func generateApps(cmd *cobra.Command, ui *console, flags *treeFlags, outputDir string) (*render.Result, error) {
	run, err := flags.start(cmd, ui, runOptions{deployable: true})
	if err != nil {
		return nil, err
	}
	rendered, generated, err := run.loader.Generate(cmd.Context())
	run.close()
	if err != nil {
		return nil, err
	}
	ui.warn(rendered.Warnings)
	apps := rendered.Apps.Selected()
	if err := apps.Err(); err != nil {
		return nil, err
	}
	ui.warn(fleet.Messages(apps.Warnings()))
	if outputDir != "" {
		return nil, outputdir.Write(outputDir, generated)
	}
	all := &render.Result{}
	for _, app := range generated {
		all.Manifests = append(all.Manifests, app.Manifests...)
	}
	return all, nil
}
