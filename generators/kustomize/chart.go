package kustomize

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// chartOutputFile is where a kustomization finds the chart's output. It exists
// only in memory.
const chartOutputFile = "slipway-chart-output.yaml"

// chartToRender returns the app's chart if the kustomization is to take in its output, or else nil.
// An app that names the generator kustomize gets only what `kustomize build` gives.
func chartToRender(in *generators.Input) *helm.Generator {
	chart := generators.Peer[*helm.Generator](in)
	if !in.Detected() || !chart.HasChart(in) || hasHelmCharts(in, Find(in.Repo, in.Dir)) {
		return nil
	}
	return chart
}

// hasHelmCharts reports whether a kustomization inflates charts itself.
func hasHelmCharts(in *generators.Input, name string) bool {
	k, _ := Read(in.Parser, in.Repo, name) // Detect reports a broken kustomization.
	return len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 || namesChartGenerator(in, path.Dir(name), k.Generators, nil)
}

// namesChartGenerator looks for a HelmChartInflationGenerator in entries that
// are inline, files or directories.
func namesChartGenerator(in *generators.Input, dir string, entries, parents []string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		if isInline(entry) {
			return strings.Contains(entry, chartGeneratorKind)
		}
		name, info, _ := in.Repo.Resolve(path.Join(dir, entry)) // The build reports a broken entry.
		switch {
		case info.Kind == repo.File:
			data, _ := in.Repo.ReadFile(name)
			return bytes.Contains(manifest.Clean(data), []byte(chartGeneratorKind))
		case info.Kind == repo.Dir && !slices.Contains(parents, name):
			k, _ := Read(in.Parser, in.Repo, Find(in.Repo, name))
			k.FixKustomization()
			return namesChartGenerator(in, name, k.Resources, append(parents, name))
		}
		return false
	})
}

func (b *build) renderChart(chart *helm.Generator) error {
	objects, err := chart.Generate(b.ctx, b.in)
	if err != nil {
		return err
	}
	b.chartOutput, err = chartStream(b.in, objects)
	return err
}

// chartStream prints a chart's objects for Kustomize, which would refuse the
// repeated ones that Argo CD accepts from Helm.
func chartStream(in *generators.Input, objects []manifest.Object) ([]byte, error) {
	if err := manifest.Validate(objects); err != nil && !in.LenientCheck {
		return nil, err
	}
	objects, err := manifest.Dedupe(objects, in.Env.Get(generators.AppNamespace), in.Warn)
	return manifest.Stream(objects), err
}

// addChartOutput puts the chart's output in place of the one listed file that
// is missing, or else after the others.
func (b *build) addChartOutput(k *types.Kustomization) error {
	var missing []string
	at := len(k.Resources)
	for i, name := range k.Resources {
		kind, err := b.in.Repo.Kind(path.Join(b.in.Dir, name))
		if err == nil && kind == repo.Missing && manifest.HasExtension(name) && !mayBeRemote.MatchString(name) {
			missing, at = append(missing, name), i
		}
	}
	switch len(missing) {
	case 0:
		k.Resources = append(k.Resources, chartOutputFile)
	case 1:
		k.Resources[at] = chartOutputFile
	default:
		return fmt.Errorf("the chart's output stands in for one missing resource, but %s are all missing", strings.Join(missing, ", "))
	}
	return nil
}
