package directory

import (
	"errors"
	"regexp"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "directory", New: func() generators.Generator { return &Generator{} }}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Flag("directory.recurse", &g.Recurse, "Reads subdirectories too."),
		settings.Text("directory.include", &g.Include, "Reads only files that match this pattern, such as `{*.yaml,prod/*}`. A `*` also matches `/`."),
		settings.Text("directory.exclude", &g.Exclude, "Leaves out files that match this pattern."),
		settings.Flag("directory.disableExtensionFilter", &g.DisableExtensionFilter, "Reads files whatever their extension."),
	}
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence == generators.Request && in.File != "" {
		return "the source names a file", nil
	}
	if evidence != generators.NothingElse {
		return "", nil
	}
	return "there is no configure, kustomization, chart or Jsonnet project", g.refuseOtherTools(in)
}

// warnOfMisnamedMarkers points out a file that was probably meant to choose another generator.
func warnOfMisnamedMarkers(in *generators.Input) {
	const warning = "%s: is not named Chart.yaml or kustomization.yaml, so the app is read as plain manifests; rename it, or set generator"
	entries, _ := in.Repo.ReadDir(in.Dir) // Listing the manifests reports a directory that cannot be read.
	for _, e := range entries {
		if e.Kind != repo.Dir && isMisnamedMarker(in, e.Name) {
			in.Warnf(warning, in.Path(e.Name))
		}
	}
}

// misnamedMarker matches typos in the names that mark a chart or a kustomization.
var misnamedMarker = regexp.MustCompile(`(?i)^(chart|kustomi[sz]ation)\.(ya?ml|ymal)(\.txt|\s+)?$`)

func isMisnamedMarker(in *generators.Input, name string) bool {
	if name != "chart.yaml" && name != "chart.yml" {
		return misnamedMarker.MatchString(name)
	}
	// That is also a natural name for a manifest, such as a HelmRelease.
	data, _ := in.Repo.ReadFile(in.Path(name))
	_, err := in.Parser.ParseFound(name, data)
	return errors.Is(err, manifest.ErrNotManifests) && !in.IsNamed(in.Path(name))
}

// Describe implements generators.Describer.
func (g *Generator) Describe(*generators.Input) generators.Description {
	takes := generators.Taking("directory", "jsonnet")
	d := generators.Description{Takes: func(name string) bool { return takes(name) && name != "jsonnet.main" }}
	if !g.Recurse {
		d.EmptyHint = ", or directory.recurse to read subdirectories"
	}
	return d
}
