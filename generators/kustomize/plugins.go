package kustomize

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// pluginConfig is one object that an entry of generators, transformers or validators leads to.
type pluginConfig struct {
	manifest.Object
	// file is where it is written, from the kustomization's directory.
	file string
}

func newPluginConfig(node *kyaml.RNode, dir, file string) pluginConfig {
	text, _ := node.MarshalJSON() // Kustomize reports a broken one.
	value, _ := manifest.FromJSON(string(text))
	data, _ := value.(manifest.Map)
	return pluginConfig{manifest.Object{Data: data, Source: path.Join(dir, file)}, file}
}

func (c pluginConfig) isBuiltIn() bool {
	return strings.TrimPrefix(c.Text("apiVersion"), "/") == konfig.BuiltinPluginApiVersion
}

func (c pluginConfig) isChart() bool { return c.isBuiltIn() && c.Kind() == chartGeneratorKind }

func (c pluginConfig) isKsops() bool {
	return strings.HasPrefix(c.Text("apiVersion"), "viaduct.ai/") && c.Kind() == "ksops"
}

// origin is what Kustomize records for the objects that c makes.
func (c pluginConfig) origin() resource.Origin {
	return resource.Origin{ConfiguredIn: c.file, ConfiguredBy: kyaml.ResourceIdentifier{
		TypeMeta: kyaml.TypeMeta{APIVersion: c.Text("apiVersion"), Kind: c.Kind()},
		NameMeta: kyaml.NameMeta{Name: c.Name(), Namespace: c.Namespace()},
	}}
}

// adaptPlugins changes the plugins of the named kustomization that would run a
// program or fetch a URL. It does the work of ksops, and returns the charts.
func (v *volume) adaptPlugins(name, namespace string, k *types.Kustomization) (charts []chartRequest, err error) {
	for _, list := range []*[]string{&k.Generators, &k.Transformers, &k.Validators} {
		// Kustomize runs the inline ones first.
		inline := slices.DeleteFunc(slices.Clone(*list), func(entry string) bool { return !isInline(entry) })
		entries := slices.Concat(inline, slices.DeleteFunc(*list, isInline))
		*list = nil
		for _, entry := range entries {
			configs, err := v.pluginConfigs(name, namespace, entry)
			if err != nil {
				return nil, err
			}
			more, err := v.adaptEntry(name, k, list, entry, configs)
			if err != nil {
				return nil, err
			}
			charts = append(charts, more...)
		}
	}
	return charts, nil
}

// adaptEntry adds an entry to its list again: as it is, or else each of its configurations.
func (v *volume) adaptEntry(name string, k *types.Kustomization, list *[]string, entry string, configs []pluginConfig) (charts []chartRequest, err error) {
	dir, isGenerator, changed := path.Dir(name), list == &k.Generators, false
	for _, c := range configs {
		before := string(manifest.AppendJSON(nil, c.Data))
		v.keepConfigSources(dir, c)
		if c.isBuiltIn() && !c.isChart() {
			_, err = v.downloadIn(dir, "", c.Data)
		}
		if err != nil {
			return nil, err
		}
		changed = changed || isGenerator && (c.isChart() || c.isKsops()) || before != string(manifest.AppendJSON(nil, c.Data))
	}
	if !changed {
		*list = append(*list, entry)
		return nil, nil
	}
	for _, c := range configs {
		text := manifest.AppendJSON(nil, c.Data)
		switch {
		case isGenerator && c.isChart():
			var request chartRequest
			request, err = chartFromConfig(c)
			charts = append(charts, request)
		case isGenerator && c.isKsops():
			err = v.replaceKsops(name, k, c)
		case isInline(entry):
			*list = append(*list, string(text))
		default:
			*list = append(*list, v.addStandIn(dir, text, standIn{c.Source, resource.Origin{Path: c.file}}))
		}
		if err != nil {
			return nil, err
		}
	}
	return charts, nil
}

func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// pluginConfigs reads an entry, which is inline YAML, a file or a directory.
// It returns nothing for a broken one, which is for Kustomize to report.
func (v *volume) pluginConfigs(name, namespace, entry string) ([]pluginConfig, error) {
	dir, file, text := path.Dir(name), path.Base(name), []byte(entry)
	if isInline(entry) {
		if err := v.in.Parser.Screen("generators", text); err != nil {
			return nil, err
		}
	} else {
		home, resolved, kind, err := v.resolve(path.Join(v.abs(dir), entry))
		if kind == repo.Dir {
			return v.buildConfigs(dir, namespace, home.abs(resolved))
		}
		if err != nil {
			return nil, nil //nolint:nilerr // Kustomize reports it.
		}
		home.interpreted[resolved] = true
		file = entry
		text, err = home.read(resolved)
		if err != nil {
			return nil, err
		}
	}
	nodes, _ := kio.FromBytes(text)
	var configs []pluginConfig
	for _, node := range nodes {
		configs = append(configs, newPluginConfig(node, dir, file))
	}
	return configs, nil
}

// buildConfigs builds a directory of plugins, whose kustomization may patch them.
func (v *volume) buildConfigs(dir, namespace, base string) ([]pluginConfig, error) {
	if slices.Contains(v.building, base) {
		return nil, nil // Kustomize reports the cycle.
	}
	v.building = append(v.building, base)
	defer func() { v.building = v.building[:len(v.building)-1] }()
	wrapper := path.Join(dir, v.newVirtualName())
	entry, _ := filepath.Rel(v.abs(wrapper), base) // Both are absolute.
	err := v.addKustomization(wrapper, types.Kustomization{
		Resources:     []string{entry},
		BuildMetadata: []string{types.OriginAnnotations},
		SortOptions:   &types.SortOptions{Order: types.FIFOSortOrder},
		// A build drops local objects, but they still count as plugins.
		Transformers: []string{annotator(konfig.IgnoredByKustomizeAnnotation, "false")},
	})
	if err != nil {
		return nil, err
	}
	v.passNamespace(base, namespace)
	built, err := v.kustomize(v.fileSystem, v.abs(wrapper))
	if err != nil {
		return nil, v.refusal
	}
	var configs []pluginConfig
	for _, r := range built.Resources() {
		file := ""
		if origin, _ := r.GetOrigin(); origin != nil {
			file = path.Join(path.Base(wrapper), origin.Path)
		}
		configs = append(configs, newPluginConfig(&r.RNode, dir, file))
	}
	return configs, nil
}

// keepConfigSources is keepSources for a built-in generator's configuration.
func (v *volume) keepConfigSources(dir string, c pluginConfig) {
	files, _ := c.Data["files"].([]manifest.Value)
	for i, file := range files {
		if entry, ok := file.(string); ok && c.isBuiltIn() {
			files[i] = v.keptSource(dir, entry)
		}
	}
}
