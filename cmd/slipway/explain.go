package main

import (
	"bytes"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
)

func newExplain(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [DIR]",
		Short: "Show how an app is rendered",
		Long: `Render the app in DIR or, with --app, Applications whatever their sources. Show which
generator was used and why, each setting and its origin, each object's source, the
files read, and what could keep the app OutOfSync.

With --only or --selector, the apps are looked for at any depth.`,
		Example: `  slipway explain testdata/examples/kustomize/prod
  slipway explain --app testdata/fleet/root.yaml --only web \
    --repo-map https://git.example/platform/shop.git=.`,
	}
	flags := addTreeFlags(cmd, false)
	cmd.PreRunE = flags.check
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("recursive") {
			flags.recursive = len(flags.choice.Only) > 0 || flags.choice.Selector != nil
		}
		run, err := flags.start(cmd, ui, runOptions{dirs: args, explains: true})
		if err != nil {
			return err
		}
		rendered, err := run.loader.Load(cmd.Context())
		if err != nil {
			run.close()
			return err
		}
		apps := rendered.Apps.Selected()
		var texts [][]byte
		var warnings []fleet.Warning
		for app := range apps.All() {
			warnings = append(warnings, app.Warnings(app.Outcome.Warnings)...)
			if app.Outcome.Status == fleet.Rendered {
				texts = append(texts, view.Explain(app, run.loader.Explain(cmd.Context(), app), outputStyle()))
			}
		}
		run.close()
		ui.warn(rendered.Warnings)
		ui.warn(fleet.Messages(warnings))
		_, err = cmd.OutOrStdout().Write(bytes.Join(texts, []byte("\n")))
		return errors.Join(err, apps.Err())
	})
	return cmd
}
