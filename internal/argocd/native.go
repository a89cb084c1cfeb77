package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// withOverrides merges the app's .argocd-source files into its source.
func withOverrides(raw manifest.Map, files *repo.FS, dir, appName string) (s source, err error) {
	var merged manifest.Value = raw
	for _, file := range []string{".argocd-source.yaml", ".argocd-source-" + appName + ".yaml"} {
		name := path.Join(dir, file)
		data, err := files.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return s, err
		}
		docs, err := manifest.Parser{}.Lenient(nil).Documents(name, data)
		if err != nil {
			return s, err
		}
		patch, ok := append(docs, nil)[0].(manifest.Map)
		if !ok {
			return s, fmt.Errorf("%s: must be a map of the source's fields", name)
		}
		for _, fixed := range []string{"repoURL", "path", "chart", "targetRevision"} {
			delete(patch, fixed)
		}
		merged = decodeOver(merged, patch)
		if err := manifest.Decode(merged, new(source)); err != nil {
			return s, fmt.Errorf("%s: %w", name, err)
		}
	}
	err = manifest.Decode(merged, &s)
	return s, err
}

// decodeOver is a merge patch as Argo CD ends up applying it: null deletes only
// within valuesObject, and a list's item keeps the fields of the one it replaces.
func decodeOver(old, patch manifest.Value) manifest.Value {
	switch patch := patch.(type) {
	case nil:
		return old
	case manifest.Map:
		out, _ := manifest.MergePatch(old, manifest.Map{}).(manifest.Map)
		for key, change := range patch {
			if key == "valuesObject" && change != nil {
				out[key] = manifest.MergePatch(out[key], change)
			} else {
				out[key] = decodeOver(out[key], change)
			}
		}
		return out
	case []manifest.Value:
		items, _ := old.([]manifest.Value)
		out := make([]manifest.Value, len(patch))
		copy(out, items)
		for i, item := range patch {
			out[i] = decodeOver(out[i], item)
		}
		return out
	}
	return patch
}

// nativeType returns the generator that Argo CD would choose, or "" for a plugin.
func (s source) nativeType(files *repo.FS, dir string) (string, error) {
	var named []string
	for _, block := range []struct {
		name string
		set  bool
	}{{"kustomize", s.Kustomize != nil}, {"helm", s.Helm != nil}, {"directory", s.Directory != nil}, {"plugin", s.Plugin != nil}} {
		if block.set {
			named = append(named, block.name)
		}
	}
	switch {
	case len(named) > 1:
		return "", fmt.Errorf("the source has both %s; Argo CD takes only one", strings.Join(named, " and "))
	case s.Plugin != nil:
		return "", nil
	case len(named) == 1:
		return named[0], nil
	}
	entries, err := files.ReadDir(dir)
	found := "directory"
	for _, e := range entries {
		switch {
		case e.Kind == repo.Dir:
		case strings.HasSuffix(e.Name, "Chart.yaml"):
			found = "helm"
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), e.Name):
			found = "kustomize"
		}
	}
	return found, err
}

// native is how Argo CD renders without a plugin.
var native = generators.Dialect{
	NoSettingsFile: true, NoDecryption: true, ExpandAll: true, LenientCheck: true, FirstDocumentDecides: true, BareJsonnet: true,
	BareKustomize: true, ShallowDependencies: true,
}

// translation turns a native source's fields into the settings of the same names.
type translation struct {
	prefix     string
	parameters []settings.Parameter
}

func (t *translation) add(p settings.Parameter) {
	if p.String != nil && *p.String != "" || len(p.Array)+len(p.Map) > 0 {
		p.Name = t.prefix + p.Name
		t.parameters = append(t.parameters, p)
	}
}

func (t *translation) text(name, value string)      { t.add(settings.Parameter{Name: name, String: &value}) }
func (t *translation) list(name string, v []string) { t.add(settings.Parameter{Name: name, Array: v}) }

// plain adds each field that is a string, a flag, or a list or map of strings.
// Its tag names the setting, or is "-".
func (t *translation) plain(block reflect.Value) {
	for field, value := range block.Elem().Fields() {
		name := cmp.Or(field.Tag.Get("setting"), strings.ToLower(field.Name[:1])+field.Name[1:])
		if name == "-" || value.IsZero() {
			continue
		}
		switch v := value.Interface().(type) {
		case string, bool:
			t.text(name, fmt.Sprint(v))
		case []string:
			t.list(name, v)
		case map[string]string:
			t.add(settings.Parameter{Name: name, Map: v})
		}
	}
}

// split sends each entry to one of two maps, by its forceString or code flag.
func (t *translation) split(plain, flagged string, entries []namedValue) {
	for _, e := range entries {
		name := plain
		if e.ForceString || e.Code {
			name = flagged
		}
		t.add(settings.Parameter{Name: name, Map: map[string]string{e.Name: cmp.Or(e.Value, e.Path)}})
	}
}

// nativeParameters returns ARGOCD_APP_PARAMETERS for a source of that type.
func (s source) nativeParameters(generator string) string {
	t := &translation{}
	t.text("generator", generator)
	t.prefix = generator + "."
	switch {
	case s.Helm != nil:
		t.helm(s.Helm)
	case s.Kustomize != nil:
		t.kustomize(s.Kustomize)
	case s.Directory != nil:
		t.directory(s.Directory)
	}
	text, _ := json.Marshal(t.parameters) // Strings always encode.
	return string(text)
}

func (t *translation) helm(h *helmSource) {
	t.plain(reflect.ValueOf(h))
	if values, err := manifest.FromJSON(string(h.ValuesObject)); err == nil && values != nil {
		t.text("values", string(manifest.AppendJSON(nil, values)))
	} else {
		t.text("values", h.Values)
	}
	t.split("parameters", "stringParameters", h.Parameters)
	t.split("fileParameters", "fileParameters", h.FileParameters)
}

func (t *translation) kustomize(k *kustomizeSource) {
	t.plain(reflect.ValueOf(k))
	var patches []string
	for _, patch := range k.Patches {
		patches = append(patches, string(patch))
	}
	t.list("patches", patches)
	for _, r := range k.Replicas {
		t.add(settings.Parameter{Name: "replicas", Map: map[string]string{r.Name: r.Count.String()}})
	}
}

func (t *translation) directory(d *directorySource) {
	t.plain(reflect.ValueOf(d))
	t.prefix = "jsonnet."
	t.split("extVars", "extCode", d.Jsonnet.ExtVars)
	t.split("tlas", "tlaCode", d.Jsonnet.TLAs)
	var libs []string
	for _, lib := range d.Jsonnet.Libs {
		libs = append(libs, "/"+lib)
	}
	t.list("libs", libs)
}
