package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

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

// inflateCharts replaces helmCharts by their output. Kustomize would run the
// helm program, and unpack charts into the checkout.
func (v *volume) inflateCharts(dir, namespace string, k *types.Kustomization) error {
	old, globals := types.SplitHelmParameters(k.HelmChartInflationGenerator)
	if k.HelmGlobals != nil {
		globals = *k.HelmGlobals
	}
	in := v.in.At(v.files, dir)
	streams, err := generators.Collect(slices.Concat(k.HelmCharts, old), func(entry types.HelmChart) ([][]byte, error) {
		entry.Namespace = cmp.Or(entry.Namespace, namespace, in.Env.Get(generators.AppNamespace))
		stream, err := v.inflate(in, cmp.Or(globals.ChartHome, types.HelmDefaultHome), entry)
		if err != nil {
			return nil, fmt.Errorf("helmCharts: %s: %w", entry.Name, err)
		}
		return [][]byte{stream}, nil
	})
	for _, stream := range streams {
		k.Resources = append(k.Resources, v.addVirtual(dir, stream))
	}
	k.HelmCharts, k.HelmChartInflationGenerator, k.HelmGlobals = nil, nil, nil
	return err
}

func (v *volume) inflate(in *generators.Input, home string, entry types.HelmChart) ([]byte, error) {
	c, name, err := v.loadChart(in, home, entry)
	if err != nil {
		return nil, err
	}
	release := helm.Release{
		Name: cmp.Or(entry.NameTemplate, entry.ReleaseName, "release-name"), Namespace: entry.Namespace,
		KubeVersion: cmp.Or(entry.KubeVersion, v.generator.KubeVersion), APIVersions: v.generator.APIVersions,
		IncludeCRDs: entry.IncludeCRDs, SkipTests: entry.SkipTests, NoHooks: entry.SkipHooks,
	}
	if len(entry.ApiVersions) > 0 {
		release.APIVersions = entry.ApiVersions
	}
	release.UseCluster(in.Env)
	if release.Values, err = v.chartValues(in, c, entry); err != nil {
		return nil, err
	}
	docs, err := helm.Render(v.ctx, in, c, name, release)
	if err != nil {
		return nil, err
	}
	objects := helm.Objects(docs)
	for _, o := range objects {
		// The mark keeps Kustomize from setting a namespace that the chart did not.
		if metadata, ok := o.Data["metadata"].(manifest.Map); ok {
			if metadata["annotations"] == nil {
				metadata["annotations"] = manifest.Map{}
			}
			if annotations, ok := metadata["annotations"].(manifest.Map); ok {
				annotations[konfig.HelmGeneratedAnnotation] = "true"
			}
		}
	}
	return chartStream(in, objects)
}

func (v *volume) loadChart(in *generators.Input, home string, entry types.HelmChart) (c *chart.Chart, name string, err error) {
	if entry.Name == "" {
		return nil, "", errors.New("an entry has no name")
	}
	if name = path.Join(in.Path(home), entry.Name); entry.Version != "" && entry.Repo != "" {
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

func (v *volume) chartValues(in *generators.Input, c *chart.Chart, entry types.HelmChart) (values helm.Values, err error) {
	source, data := "values.yaml", []byte(nil)
	read := func(name string) {
		if source = name; !helm.IsURL(name) {
			source = in.Path(name)
		}
		data, err = helm.ReadValues(v.ctx, in, source)
		source = fetch.WithoutLogin(source)
	}
	if entry.ValuesFile != "" {
		read(entry.ValuesFile)
	} else {
		for _, f := range c.Raw {
			if f.Name == source {
				data = f.Data
			}
		}
	}
	if err == nil {
		values, err = helm.DecryptValues(in, source, data)
	}
	if err == nil && len(entry.ValuesInline) > 0 {
		values, err = mergeInline(values, entry)
	}
	for _, name := range entry.AdditionalValuesFiles {
		if err == nil {
			read(name)
		}
		if err == nil {
			var more helm.Values
			more, err = helm.DecryptValues(in, source, data)
			values = helm.MergeValues(values, more)
		}
	}
	return values, err
}

// mergeInline uses Kustomize's own merge, in which a null removes a key rather than setting it.
func mergeInline(fromFile helm.Values, entry types.HelmChart) (helm.Values, error) {
	stronger, weaker := entry.ValuesInline, fromFile
	switch entry.ValuesMerge {
	case "", "override":
	case "merge":
		stronger, weaker = weaker, stronger
	case "replace":
		return entry.ValuesInline, nil
	default:
		return nil, fmt.Errorf("valuesMerge is %q, not one of override, merge, replace", entry.ValuesMerge)
	}
	from, fromErr := kyaml.FromMap(stronger)
	into, intoErr := kyaml.FromMap(weaker)
	if err := errors.Join(fromErr, intoErr); err != nil {
		return nil, err
	}
	merged, err := merge2.Merge(from, into, kyaml.MergeOptions{})
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, errors.New("valuesInline does not fit the values file: " + cause)
	}
	text, err := merged.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return helm.ParseValues("valuesInline", text)
}
