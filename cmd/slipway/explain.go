package main

import (
	"bytes"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/plugin"
)

func newExplain(ui *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [DIR]",
		Short: "Show how an app is rendered",
		Long: `Render the app in DIR, and show which generator was used and why, each setting
and its origin, each object's source, the files read, and what could keep the app
OutOfSync.`,
		Example: `  slipway explain testdata/examples/kustomize/prod`,
	}
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		req.Frontend = plugin.Frontend{SentPath: req.Frontend.SentPath, Explain: true, DryRun: true}
		result, err := ui.render(cmd.Context(), req)
		if err != nil {
			return err
		}
		text, err := explanation(result, terminalStyle())
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	})
	return cmd
}

func explanation(result *plugin.Result, s style) ([]byte, error) {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "%s\n", s.in(bold, title))
			for _, line := range lines {
				fmt.Fprintf(w, "  %s\n", style(false).in(0, line))
			}
			fmt.Fprintln(w)
		}
	}
	var generators, settings, sources []string
	for _, part := range result.Explanation.Parts {
		generators = append(generators, fmt.Sprintf("%s\t%s, as %s", part.Dir, part.Generator, part.Why))
		for _, given := range part.Settings {
			value := []rune(given.Value)
			if most := 50; len(value) > most {
				value = append(value[:most], '…')
			}
			settings = append(settings, fmt.Sprintf("%s\t%s\t%s", given.Name, string(value), given.Origin))
		}
	}
	objects, err := result.Objects()
	for _, o := range objects {
		sources = append(sources, fmt.Sprintf("%s\t%s", o, o.Source))
	}
	section("Generator", generators)
	section("Settings, weakest first", settings)
	section("Objects", sources)
	section("Files read", result.Inputs.Files())
	section("Could differ on every render, which keeps an app OutOfSync and uncached", result.Volatile)
	section("Finds nothing, as Argo CD renders without the cluster", result.Explanation.Lookups)
	section("Suggested annotation", []string{
		"argocd.argoproj.io/manifest-generate-paths: " + result.Inputs.GeneratePaths(result.Explanation.Parts[0].Dir),
	})
	if err == nil {
		err = w.Flush()
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
