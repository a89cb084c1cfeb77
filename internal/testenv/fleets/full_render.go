package fleets

import (
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv/memory"
)

// GeneratedOptions returns the options for a Generated repository. Only if knowsAll is set do they have OtherPlugin and Cluster.
func GeneratedOptions(knowsAll bool) (options fleet.Options) {
	options.Base.App.Preview.Time = 1
	options.Inputs.Plugins = []source.Input{{Label: PluginsFile, Path: PluginsFile}}
	options.Inputs.ParseFlags = func(args []string) (argocd.GenerateFlags, error) {
		return argocd.GenerateFlags{Params: slices.DeleteFunc(args, func(arg string) bool { return arg == "-p" })}, nil
	}
	if knowsAll {
		options.Inputs.Plugins = append(options.Inputs.Plugins, inputOf(OtherPlugin))
		options.Inputs.Clusters = []source.Input{inputOf(Cluster)}
	}
	return options
}

func inputOf(text string) source.Input {
	documents, err := manifest.Parser{}.Documents("input", []byte(text))
	if err != nil {
		panic(err) // The text is a constant.
	}
	return source.Input{Objects: []manifest.Object{{Data: manifest.Fields(documents[0])}}}
}

// FullRender renders all of a Generated repository, with its keys, plugins and clusters. It shares
// no work with any other render. It returns a line for each object, and for each app that fails.
func FullRender(ctx context.Context, files memory.Tree) (lines []string, anyFails bool) {
	options := GeneratedOptions(true)
	options.Deployable = true
	loader, _ := NewLoader(nil, files, options)
	rendered, apps, err := loader.Generate(ctx)
	if err != nil {
		return []string{"there are no apps"}, true
	}
	roots, _ := manifest.Parse(Root, []byte(files[Root])) // A root that does not parse is a failed app.
	for _, o := range roots {
		lines = append(lines, render.Encode(o).JSON)
	}
	for _, app := range apps {
		for _, m := range app.Manifests {
			lines = append(lines, app.App+" "+m.JSON)
		}
	}
	for app := range rendered.Apps.All() {
		if app.Outcome.Status != fleet.Rendered {
			lines, anyFails = append(lines, fmt.Sprint(app, " fails")), true
		}
	}
	slices.Sort(lines)
	return lines, anyFails
}
