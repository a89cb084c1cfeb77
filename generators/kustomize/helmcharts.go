package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// passNamespace notes an overlay's namespace for the charts of one of its bases.
// Kustomize goes depth first, so the last one noted is the next one needed.
func (f *fileSystem) passNamespace(base, namespace string) {
	refusal := f.refusal
	if v, name, kind, _ := f.resolve(base); kind == repo.Dir {
		f.namespaces[v.abs(name)] = append(f.namespaces[v.abs(name)], namespace)
	}
	f.refusal = refusal // An entry may be inline YAML rather than a path.
}

func (f *fileSystem) inheritedNamespace(dir string) string {
	waiting := f.namespaces[dir]
	if len(waiting) == 0 {
		return ""
	}
	f.namespaces[dir] = waiting[:len(waiting)-1]
	return waiting[len(waiting)-1]
}

const chartGeneratorKind = "HelmChartInflationGenerator"

// chartRequest is an entry of helmCharts, or a HelmChartInflationGenerator.
type chartRequest struct {
	types.HelmGlobals
	types.HelmChart
	// title starts its errors.
	title  string
	origin resource.Origin
}

// takeHelmCharts removes the charts from the named kustomization. Kustomize
// would run the helm program, and unpack them into the checkout.
func takeHelmCharts(name, namespace string, k *types.Kustomization) []chartRequest {
	old, globals := types.SplitHelmParameters(k.HelmChartInflationGenerator)
	if k.HelmGlobals != nil {
		globals = *k.HelmGlobals
	}
	origin := resource.Origin{ConfiguredIn: path.Base(name)}
	origin.ConfiguredBy.TypeMeta = kyaml.TypeMeta{APIVersion: konfig.BuiltinPluginApiVersion, Kind: chartGeneratorKind}
	var requests []chartRequest
	for _, entry := range slices.Concat(k.HelmCharts, old) {
		entry.Namespace = cmp.Or(entry.Namespace, namespace)
		requests = append(requests, chartRequest{globals, entry, "helmCharts", origin})
	}
	k.HelmCharts, k.HelmChartInflationGenerator, k.HelmGlobals = nil, nil, nil
	return requests
}

// chartFromConfig reads a HelmChartInflationGenerator. Unlike an entry of
// helmCharts, it takes nothing from its kustomization.
func chartFromConfig(c pluginConfig) (chartRequest, error) {
	request := chartRequest{title: c.Source, origin: c.origin()}
	if err := yaml.Unmarshal(manifest.AppendJSON(nil, c.Data), &request); err != nil {
		return request, fmt.Errorf("%s: %s", c.Source, tidy(err))
	}
	return request, nil
}

// inflateCharts renders the charts, and adds their output to k.
func (v *volume) inflateCharts(dir string, k *types.Kustomization, requests []chartRequest) error {
	if len(requests) == 0 {
		return nil
	}
	in := v.in.At(v.files, dir)
	parts, err := generators.Collect(requests, func(request chartRequest) ([]chartPart, error) {
		parts, err := v.inflate(in, request)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", request.title, request.Name, err)
		}
		return parts, nil
	})
	if err != nil {
		return err
	}
	// The output goes in as a base, which marks it without our parsing it. The
	// mark keeps Kustomize from setting a namespace that the chart did not.
	name := v.newVirtualName()
	base := types.Kustomization{Transformers: []string{annotator(konfig.HelmGeneratedAnnotation, "true")}}
	for _, part := range parts {
		base.Resources = append(base.Resources, v.addStandIn(path.Join(dir, name), part.text, part.standIn))
	}
	if err := v.addKustomization(path.Join(dir, name), base); err != nil {
		return err
	}
	if !v.keepsOrder || len(k.Generators) > 0 {
		k.Resources = append(k.Resources, name)
		return nil
	}
	// Where the order shows, a chart follows the generated ConfigMaps and
	// Secrets, as a component does.
	component := v.newVirtualName()
	k.Components = slices.Insert(k.Components, 0, component)
	return v.addKustomization(path.Join(dir, component), types.Kustomization{
		TypeMeta: types.TypeMeta{Kind: types.ComponentKind}, Resources: []string{"../" + name},
	})
}

// chartPart is a document of a chart's output.
type chartPart struct {
	text []byte
	standIn
}

func (v *volume) inflate(in *generators.Input, request chartRequest) ([]chartPart, error) {
	entry := request.HelmChart
	c, name, err := v.loadChart(in, cmp.Or(request.ChartHome, types.HelmDefaultHome), entry)
	if err != nil {
		return nil, err
	}
	in.Need("--enable-helm")
	namespace := in.Env.Get(generators.AppNamespace)
	if in.BareKustomize {
		namespace = "default"
	}
	release := helm.Release{
		Name: cmp.Or(entry.NameTemplate, entry.ReleaseName, "release-name"), Namespace: cmp.Or(entry.Namespace, namespace),
		KubeVersion: cmp.Or(entry.KubeVersion, v.generator.KubeVersion), APIVersions: v.generator.APIVersions,
		IncludeCRDs: entry.IncludeCRDs, SkipTests: entry.SkipTests, NoHooks: entry.SkipHooks,
	}
	if len(entry.ApiVersions) > 0 {
		release.APIVersions = entry.ApiVersions
	}
	release.UseCluster(in.Env)
	release.Values, err = chartValues(v.ctx, in, c, name, entry)
	if err != nil {
		return nil, err
	}
	docs, err := helm.Render(v.ctx, in, c, name, release)
	if err != nil {
		return nil, err
	}
	objects := helm.Objects(docs)
	unique, err := manifest.Dedupe(objects, namespace, in.Warn)
	var parts []chartPart
	add := func(source string, text []byte) {
		parts = append(parts, chartPart{append([]byte("\n---\n"), text...), standIn{v.label + source, request.origin}})
	}
	// Kustomize reads Helm's text as YAML 1.2, so it gets that text. Only what it
	// would refuse, a repeated object or key, is written anew.
	if len(unique) < len(objects) {
		for _, o := range unique {
			add(o.Source, manifest.AppendYAML(nil, o.Data))
		}
		return parts, err
	}
	for _, doc := range docs {
		if _, repeatedKey := in.Parser.Parse(doc.Template, []byte(doc.Text)); repeatedKey != nil {
			for _, o := range doc.Objects {
				add(o.Source, manifest.AppendYAML(nil, o.Data))
			}
		} else if len(doc.Objects) > 0 {
			add(doc.Objects[0].Source, []byte(doc.Text))
		}
	}
	return parts, err
}

func (v *volume) loadChart(in *generators.Input, home string, entry types.HelmChart) (c *chart.Chart, name string, err error) {
	if entry.Name == "" {
		return nil, "", errors.New("an entry has no name")
	}
	name = path.Join(in.Path(home), entry.Name)
	if entry.Version != "" && entry.Repo != "" {
		name = path.Join(in.Path(home), entry.Name+"-"+entry.Version, entry.Name)
	}
	kind, err := in.Repo.Kind(name)
	if err != nil {
		return nil, "", err
	}
	if kind == repo.Dir || entry.Repo == "" {
		c, err = helm.Load(v.ctx, in, name)
		return c, name, err
	}
	ref := fetch.Ref{Kind: fetch.Chart, URL: entry.Repo, Name: entry.Name, Version: entry.Version}
	if entry.Devel && ref.Version == "" {
		ref.Version = ">0.0.0-0"
	}
	c, err = helm.Fetch(v.ctx, in, ref)
	return c, entry.Name, err
}
