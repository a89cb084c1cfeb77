package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/sops"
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
	return onApp(cmd, func(ctx context.Context, req render.Request) ([]byte, error) {
		req.App.Explain, req.App.Preview, req.Host.Phase = true, render.NewPreview(), render.DryRun
		style := outputStyle() // The render replaces os.Stdout.
		result, err := ui.render(ctx, req)
		if err != nil {
			return nil, err
		}
		return explanation(result, style)
	})
}

func explanation(result *render.Result, s view.Style) ([]byte, error) {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "%s\n", s.In(view.Bold, title))
			for _, line := range lines {
				fmt.Fprintf(w, "  %s\n", view.Plain.In(view.Normal, line))
			}
			fmt.Fprintln(w)
		}
	}
	// An object's name or a field's key may have been decrypted, or read from a cluster.
	var secrets sops.Redactor
	for _, value := range result.Secrets {
		secrets.Add(value)
	}
	objectSection := func(title string, lines []string) {
		for i, line := range lines {
			lines[i] = secrets.Redact(line)
		}
		section(title, lines)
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
	objects, err := render.Objects(result.Manifests)
	for _, o := range objects {
		sources = append(sources, fmt.Sprintf("%s\t%s", o, o.Source))
	}
	section("Generator", generators)
	section("Settings, weakest first", settings)
	objectSection("Objects", sources)
	section("Files read", result.Inputs.Files())
	objectSection("Derived from the seed", fieldLines(result.Variation.ByObject(true)))
	causes := slices.Concat(result.Variation.Causes, result.Volatile)
	section("Could differ on every render, which keeps an app OutOfSync and uncached", causes)
	objectSection("Fields that differ on every render", fieldLines(result.Variation.ByObject(false)))
	for _, cure := range cures(result) {
		objectSection(cure.title, cure.lines)
	}
	section("Finds nothing, as neither helm.lookupObjects nor helm.lookupCluster is set", result.Explanation.Lookups)
	section("Suggested annotation", []string{
		"argocd.argoproj.io/manifest-generate-paths: " + result.Inputs.GeneratePaths(result.Explanation.Parts[0].Dir),
	})
	if err == nil {
		err = w.Flush()
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
