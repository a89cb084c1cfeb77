package kustomize

import (
	"fmt"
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

// generatorConfig is one object that an entry of generators leads to.
type generatorConfig struct {
	*kyaml.RNode
	// file is where it is written, from the kustomization's directory.
	file string
}

func (c generatorConfig) isBuiltIn(kinds ...string) bool {
	return c.GetApiVersion() == konfig.BuiltinPluginApiVersion && slices.Contains(kinds, c.GetKind())
}

func (c generatorConfig) isChart() bool { return c.isBuiltIn(chartGeneratorKind) }

func (c generatorConfig) isKsops() bool {
	return strings.HasPrefix(c.GetApiVersion(), "viaduct.ai/") && c.GetKind() == "ksops"
}

func (c generatorConfig) object(source string) (manifest.Object, error) {
	text, err := c.MarshalJSON()
	if err != nil {
		return manifest.Object{}, fmt.Errorf("%s: %s", source, tidy(err))
	}
	value, err := manifest.FromJSON(string(text))
	data, _ := value.(manifest.Map)
	return manifest.Object{Data: data, Source: source}, err
}

// origin is what Kustomize records for the objects that c makes.
func (c generatorConfig) origin() resource.Origin {
	return resource.Origin{ConfiguredIn: c.file, ConfiguredBy: kyaml.ResourceIdentifier{
		TypeMeta: kyaml.TypeMeta{APIVersion: c.GetApiVersion(), Kind: c.GetKind()},
		NameMeta: kyaml.NameMeta{Name: c.GetName(), Namespace: c.GetNamespace()},
	}}
}

// replaceGenerators takes out of the named kustomization the generators that
// would run a program. It does the work of ksops, and returns the charts.
func (v *volume) replaceGenerators(name, namespace string, k *types.Kustomization) ([]chartRequest, error) {
	dir := path.Dir(name)
	// Kustomize runs the inline ones first.
	var inline, paths []string
	for _, entry := range k.Generators {
		if isInline(entry) {
			inline = append(inline, entry)
		} else {
			paths = append(paths, entry)
		}
	}
	k.Generators = nil
	var charts []chartRequest
	for _, entry := range slices.Concat(inline, paths) {
		configs, err := v.generatorConfigs(name, namespace, entry)
		if err != nil {
			return nil, err
		}
		changed := false
		for _, c := range configs {
			changed = v.keepConfigSources(dir, c) || c.isChart() || c.isKsops() || changed
		}
		if !changed {
			k.Generators = append(k.Generators, entry)
			continue
		}
		for _, c := range configs {
			switch {
			case c.isChart():
				var request chartRequest
				request, err = chartFromConfig(path.Join(dir, c.file), c)
				charts = append(charts, request)
			case c.isKsops():
				err = v.replaceKsops(name, k, c)
			default:
				var text []byte
				text, err = c.MarshalJSON()
				k.Generators = append(k.Generators, v.addStandIn(dir, text, standIn{path.Join(dir, c.file), resource.Origin{Path: c.file}}))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return charts, nil
}

func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// generatorConfigs reads an entry, which is inline YAML, a file or a directory.
// It returns nothing for a broken one, which is for Kustomize to report.
func (v *volume) generatorConfigs(name, namespace, entry string) ([]generatorConfig, error) {
	dir, file, text := path.Dir(name), path.Base(name), []byte(entry)
	if isInline(entry) {
		if err := manifest.Screen("generators", text); err != nil {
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
	var configs []generatorConfig
	for _, node := range nodes {
		configs = append(configs, generatorConfig{node, file})
	}
	return configs, nil
}

// buildConfigs builds a directory of generators, whose kustomization may patch them.
func (v *volume) buildConfigs(dir, namespace, base string) ([]generatorConfig, error) {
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
		// A build drops local objects, but they still count as generators.
		Transformers: []string{annotator(konfig.IgnoredByKustomizeAnnotation, "false")},
	})
	if err != nil {
		return nil, err
	}
	v.passNamespace(base, namespace)
	built, err := v.kustomize(v.abs(wrapper))
	if err != nil {
		return nil, v.refusal
	}
	var configs []generatorConfig
	for _, r := range built.Resources() {
		c := generatorConfig{RNode: &r.RNode}
		if origin, _ := r.GetOrigin(); origin != nil {
			c.file = path.Join(path.Base(wrapper), origin.Path)
		}
		configs = append(configs, c)
	}
	return configs, nil
}

// keepConfigSources is keepSources for a built-in generator's configuration. It
// reports whether it changed c.
func (v *volume) keepConfigSources(dir string, c generatorConfig) (changed bool) {
	files := c.Field("files")
	if files == nil || !c.isBuiltIn("ConfigMapGenerator", "SecretGenerator") {
		return false
	}
	for _, entry := range files.Value.Content() {
		kept := v.keptSource(dir, entry.Value)
		changed = changed || kept != entry.Value
		entry.Value = kept
	}
	return changed
}
