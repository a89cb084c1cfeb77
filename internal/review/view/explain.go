package view

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

// Explain shows how an app was rendered.
func Explain(app *fleet.App, e fleet.Explanation, style Style) []byte {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(w, "%s\n", style.In(Bold, title))
			for _, line := range lines {
				fmt.Fprintf(w, "  %s\n", Plain.In(Normal, mask.Display(line)))
			}
			fmt.Fprintln(w)
		}
	}
	if app.Kind != "" {
		section(app.Kind+" "+app.Name, applicationLines(app))
	}
	section("Generator", e.Generators)
	section("Settings, weakest first", e.Settings)
	var sources []string
	for _, o := range app.Output.Objects() {
		sources = append(sources, fmt.Sprintf("%s\t%s", o, o.Source))
	}
	section("Objects", sources)
	section("Files read", e.Files)
	varying := app.Output.Varying()
	section("Derived from the seed", fieldLines(varying, true))
	section("Could differ on every render, which keeps an app OutOfSync and uncached", e.Causes)
	section("Fields that differ on every render", fieldLines(varying, false))
	for _, cure := range cures(app, e, varying) {
		section(cure.title, cure.lines)
	}
	section("Finds nothing, as neither helm.lookupObjects nor helm.lookupCluster is set", e.Lookups)
	// With several sources, the paths of the annotation would be relative to each in turn.
	if len(e.GeneratePaths) == 1 && app.Output.InCheckout {
		section("Suggested annotation", []string{"argocd.argoproj.io/manifest-generate-paths: " + e.GeneratePaths[0]})
	}
	_ = w.Flush() // A buffer takes any write.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func applicationLines(app *fleet.App) []string {
	lines := []string{"Defined in\t" + app.Origin.Source}
	if app.Origin.Parent != nil {
		lines[0] += ", by " + app.Origin.Parent.String()
	}
	if app.Project == "" {
		return lines
	}
	return append(lines,
		"Project\t"+app.Project,
		"Destination\t"+strings.TrimSuffix(app.Destination.Cluster()+"/"+app.Destination.Namespace, "/"),
		"Rendered as\t"+app.Generator)
}
