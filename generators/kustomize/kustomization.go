package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

var errOwnSchema = errors.New("the kustomization names an OpenAPI schema")

// mayBeRemote matches all that Kustomize could take for a Git URL, and more.
var mayBeRemote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@|github\.com[/:])`)

// Read parses a kustomization file.
func Read(parser manifest.Parser, files *repo.FS, name string) (types.Kustomization, error) {
	var k types.Kustomization
	data, err := files.ReadFile(name)
	if err != nil {
		return k, err
	}
	text, err := parser.Text(name, data)
	if err != nil {
		return k, err
	}
	if err := k.Unmarshal(text); err != nil {
		if _, syntax := parser.Lenient(nil).Documents(name, text); syntax != nil {
			return k, syntax
		}
		return k, fmt.Errorf("%s: %s", name, strings.Replace(err.Error(), "json: ", "", 1))
	}
	return k, nil
}

// kustomization returns the file as Kustomize is to see it.
func (v *volume) kustomization(name string) ([]byte, error) {
	k, err := Read(v.in.Parser, v.files, name)
	if err != nil {
		return nil, err
	}
	data, _ := v.files.ReadFile(name) // It has just been read.
	warnOfSkipped(v.in, v.label+name, manifest.Clean(data), 0)
	if err := v.checkBatching(k); err != nil {
		return nil, err
	}
	if len(k.OpenAPI) > 0 && !v.ownSchema {
		return nil, errOwnSchema
	}
	if err := v.adapt(name, &k); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return Encode(k)
}

// Encode is the reverse of Read. It uses our own encoder, whose JSON means the same as YAML.
func Encode(k types.Kustomization) ([]byte, error) {
	m, err := manifest.FromGo(k)
	// "resources: []" is what keeps a kustomization from being refused as empty.
	if err == nil && k.CheckEmpty() == nil && m["resources"] == nil {
		m["resources"] = []manifest.Value{}
	}
	return manifest.AppendJSON(nil, m), err
}

func (v *volume) adapt(name string, k *types.Kustomization) error {
	dir := path.Dir(name)
	k.Resources, k.Bases = append(k.Resources, k.Bases...), nil //nolint:staticcheck // Old files still have it.
	if v.mount == mount && name == v.top {
		if err := v.adaptTop(k); err != nil {
			return err
		}
	}
	namespace := cmp.Or(k.Namespace, v.inheritedNamespace(v.abs(dir)))
	if err := v.locateEntries(dir, k); err != nil {
		return err
	}
	if err := v.decryptSecretSources(dir, k); err != nil {
		return err
	}
	v.keepSources(dir, k)
	v.markFiles(dir, append(parsedFiles(k), new(k.OpenAPI["path"])), v.interpreted)
	v.markFiles(dir, envFiles(k), v.envFiles)
	if err := v.downloadFiles(dir, k); err != nil {
		return err
	}
	charts, err := v.adaptPlugins(name, namespace, k)
	if err != nil {
		return err
	}
	for _, entry := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators) {
		v.passNamespace(path.Join(v.abs(dir), entry), namespace)
	}
	return v.inflateCharts(dir, k, append(takeHelmCharts(name, namespace, k), charts...))
}

// locateEntries fetches the remote entries, and checks that the local resources exist.
func (v *volume) locateEntries(dir string, k *types.Kustomization) error {
	for i, list := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators} {
		for j, entry := range list {
			var err error
			if mayBeRemote.MatchString(entry) {
				list[j], err = v.localize(dir, entry)
			} else if isResource := i < 2; isResource {
				err = v.noteResource(dir, entry)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *volume) markFiles(dir string, entries []*string, marked map[string]bool) {
	for _, entry := range entries {
		if *entry == "" || isInline(*entry) {
			continue
		}
		if resolved, _, err := v.files.Resolve(path.Join(dir, *entry)); err == nil {
			marked[resolved] = true
		}
	}
}

func (v *volume) adaptTop(k *types.Kustomization) error {
	if err := v.generator.apply(v.in, k); err != nil {
		return err
	}
	v.buildMetadata = k.BuildMetadata
	v.keepsOrder = k.SortOptions != nil && k.SortOptions.Order == types.FIFOSortOrder || k.SortOptions == nil && v.generator.reorder == krusty.ReorderOptionNone
	if v.trackOrigins {
		k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	}
	if v.chartOutput == nil {
		return nil
	}
	name := path.Join(v.in.Dir, chartOutputFile)
	v.virtual[name], v.isResource[name] = v.chartOutput, true
	return v.addChartOutput(k)
}

// noteResource fails early for a resource that is not there: Kustomize's own
// error would list each thing that it tried the name as.
func (v *volume) noteResource(dir, entry string) error {
	if _, ok := v.virtual[path.Join(dir, entry)]; ok {
		return nil
	}
	if path.IsAbs(entry) {
		return fmt.Errorf("%s: is an absolute path; make it relative", entry)
	}
	resolved, info, err := v.files.Resolve(path.Join(dir, entry))
	if info.Kind == repo.File {
		v.interpreted[resolved], v.isResource[resolved] = true, true
		v.resources = append(v.resources, resolved)
	}
	return err
}

// parsedFiles lists the files that Kustomize parses, besides resources, plugins and
// the schema. Those that it embeds in a ConfigMap or Secret keep their bytes.
func parsedFiles(k *types.Kustomization) []*string {
	names := envFiles(k)
	for _, list := range [][]string{k.Configurations, k.Crds} {
		for i := range list {
			names = append(names, &list[i])
		}
	}
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} { //nolint:staticcheck // Old files still have it.
		for i := range patches {
			names = append(names, &patches[i].Path)
		}
	}
	merges := k.PatchesStrategicMerge //nolint:staticcheck // Old files still have it.
	for i := range merges {
		names = append(names, (*string)(&merges[i]))
	}
	for i := range k.Replacements {
		names = append(names, &k.Replacements[i].Path)
	}
	return names
}

func envFiles(k *types.Kustomization) (names []*string) {
	for _, g := range generatorArgs(k) {
		names = append(names, &g.EnvSource)
		for i := range g.EnvSources {
			names = append(names, &g.EnvSources[i])
		}
	}
	return names
}

func generatorArgs(k *types.Kustomization) (args []*types.GeneratorArgs) {
	for i := range k.ConfigMapGenerator {
		args = append(args, &k.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range k.SecretGenerator {
		args = append(args, &k.SecretGenerator[i].GeneratorArgs)
	}
	return args
}
