package helm

import (
	"slices"

	chart3 "helm.sh/helm/v3/pkg/chart"
	loader3 "helm.sh/helm/v3/pkg/chart/loader"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
)

// Helm 3 loads and renders a chart with its own library. In between, the chart
// is held in Helm 4's types, which have the same fields, so that dependencies,
// schemas and callers need one implementation.

// loadFiles3 is Helm 3's LoadFiles.
func loadFiles3(files []*archive.BufferedFile) (*chart.Chart, error) {
	loaded, err := loader3.LoadFiles(convert(files, func(f *archive.BufferedFile) *loader3.BufferedFile {
		return &loader3.BufferedFile{Name: f.Name, Data: f.Data}
	}))
	if err != nil {
		return nil, err
	}
	return fromHelm3(loaded), nil
}

// prepare3 is prepare4 for Helm 3.
func prepare3(c *chart.Chart, r Release) (*prepared, error) {
	caps := chartutil3.DefaultCapabilities.Copy()
	caps.APIVersions = slices.Concat(caps.APIVersions, r.APIVersions)
	caps.HelmVersion.Version = Version(generators.Helm3)
	kubeVersion := r.KubeVersion
	if kubeVersion == "" {
		// The library says 1.20. Helm 3's releases are built with the version
		// of their Kubernetes client, which Helm 4 works out by itself.
		kubeVersion = common.DefaultCapabilities.KubeVersion.Version
	}
	parsed, err := chartutil3.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, badKubeVersion(kubeVersion)
	}
	caps.KubeVersion = *parsed
	if err := checkKubeVersion(c, parsed.String()); err != nil {
		return nil, err
	}
	old := toHelm3(c)
	if err := chartutil3.ProcessDependenciesWithMerge(old, r.Values); err != nil {
		return nil, err
	}
	c.SetDependencies(convert(old.Dependencies(), fromHelm3)...)
	newTop := func() (chartutil3.Values, error) {
		return chartutil3.ToRenderValuesWithSchemaValidation(old, r.Values, chartutil3.ReleaseOptions(r.options()), caps, true)
	}
	top, err := newTop()
	if err != nil {
		return nil, err
	}
	values, _ := top["Values"].(chartutil3.Values)
	bridged := &engine3{chart: old, nextTop: startingWith(top, newTop)}
	return &prepared{values: values, run: bridged.run}, nil
}

func fromHelm3(old *chart3.Chart) *chart.Chart {
	file := func(f *chart3.File) *common.File { return &common.File{Name: f.Name, Data: f.Data} }
	dependency := func(d *chart3.Dependency) *chart.Dependency { return (*chart.Dependency)(d) }
	m := old.Metadata
	c := &chart.Chart{
		Raw: convert(old.Raw, file), Templates: convert(old.Templates, file), Files: convert(old.Files, file),
		Values: old.Values, Schema: old.Schema,
		Metadata: &chart.Metadata{
			Name: m.Name, Home: m.Home, Sources: m.Sources, Version: m.Version, Description: m.Description,
			Keywords: m.Keywords, Icon: m.Icon, APIVersion: m.APIVersion, Condition: m.Condition, Tags: m.Tags,
			AppVersion: m.AppVersion, Deprecated: m.Deprecated, Annotations: m.Annotations, KubeVersion: m.KubeVersion, Type: m.Type,
			Maintainers:  convert(m.Maintainers, func(m *chart3.Maintainer) *chart.Maintainer { return (*chart.Maintainer)(m) }),
			Dependencies: convert(m.Dependencies, dependency),
		},
	}
	if old.Lock != nil {
		c.Lock = &chart.Lock{Digest: old.Lock.Digest, Dependencies: convert(old.Lock.Dependencies, dependency)}
	}
	c.SetDependencies(convert(old.Dependencies(), fromHelm3)...)
	return c
}

// toHelm3 converts what rendering needs.
func toHelm3(c *chart.Chart) *chart3.Chart {
	file := func(f *common.File) *chart3.File { return &chart3.File{Name: f.Name, Data: f.Data} }
	m := c.Metadata
	old := &chart3.Chart{
		Templates: convert(c.Templates, file), Files: convert(c.Files, file), Values: c.Values, Schema: c.Schema,
		Metadata: &chart3.Metadata{
			Name: m.Name, Home: m.Home, Sources: m.Sources, Version: m.Version, Description: m.Description,
			Keywords: m.Keywords, Icon: m.Icon, APIVersion: m.APIVersion, Condition: m.Condition, Tags: m.Tags,
			AppVersion: m.AppVersion, Deprecated: m.Deprecated, Annotations: m.Annotations, KubeVersion: m.KubeVersion, Type: m.Type,
			Maintainers:  convert(m.Maintainers, func(m *chart.Maintainer) *chart3.Maintainer { return (*chart3.Maintainer)(m) }),
			Dependencies: convert(m.Dependencies, func(d *chart.Dependency) *chart3.Dependency { return (*chart3.Dependency)(d) }),
		},
	}
	old.SetDependencies(convert(c.Dependencies(), toHelm3)...)
	return old
}

// convert maps a list. It keeps nil apart from empty, as Helm and templates do.
func convert[From, To any](list []From, one func(From) To) []To {
	if list == nil {
		return nil
	}
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = one(item)
	}
	return out
}
