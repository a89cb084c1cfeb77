package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

const finalizer = "resources-finalizer.argocd.argoproj.io"

func (x expansion) application(template manifest.Value, p params, patch string, preserve bool) (manifest.Map, error) {
	metadata, spec := manifest.Map{}, manifest.Get(template, "spec")
	for _, key := range []string{"name", "labels", "annotations", "finalizers"} {
		if v := manifest.Get(template, "metadata", key); !isEmpty(v) {
			metadata[key] = v
		}
	}
	if metadata["finalizers"] == nil && !preserve && len(p) > 0 {
		metadata["finalizers"] = []manifest.Value{finalizer}
	}
	rendered, err := x.value(manifest.Map{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}, p)
	if err != nil {
		return nil, err
	}
	app, _ := rendered.(manifest.Map)
	project := manifest.Text(app, "spec", "project")
	if patch != "" {
		app, err = x.patched(app, patch, p)
		if err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	if spec, ok := app["spec"].(manifest.Map); ok {
		spec["project"] = project
		if project == "" {
			spec["project"] = "default"
		}
		sources, _ := spec["sources"].([]manifest.Value)
		for _, source := range append(slices.Clip(sources), spec["source"]) {
			Normalize(source)
		}
	}
	return app, nil
}

func (x expansion) patched(app manifest.Map, patch string, p params) (manifest.Map, error) {
	text, err := x.text(patch, p)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") && !json.Valid([]byte(text)) {
		return nil, errors.New("it starts with {, so Argo CD takes it for JSON, which it is not")
	}
	var changes manifest.Map
	if err := yaml.Unmarshal([]byte(text), &changes); err != nil {
		return nil, err
	}
	values := manifest.Fields(changes, "spec", "source", "helm", "valuesObject")
	for _, key := range sortedKeys(values) {
		change := values[key]
		old := manifest.Get(app, "spec", "source", "helm", "valuesObject", key)
		if manifest.Fields(old) != nil && manifest.Fields(change) != nil || manifest.Items(old) != nil && manifest.Items(change) != nil {
			return nil, fmt.Errorf("Argo CD cannot merge into valuesObject.%s, which the template sets too; set it in only one", key) //nolint:staticcheck // It is a name.
		}
	}
	had := manifest.Items(app, "metadata", "finalizers")
	added := manifest.Items(changes, "metadata", "finalizers")
	app, _ = manifest.MergePatch(app, changes).(manifest.Map)
	// It is the one list that merges.
	if metadata, ok := app["metadata"].(manifest.Map); ok && len(added) > 0 {
		for _, name := range had {
			if !slices.ContainsFunc(added, func(v manifest.Value) bool { return fmt.Sprint(v) == fmt.Sprint(name) }) {
				added = append(added, name)
			}
		}
		metadata["finalizers"] = added
	}
	return app, nil
}

// Normalize removes a source's empty helm, kustomize and directory blocks, as
// Argo CD does, so that they select nothing.
func Normalize(source manifest.Value) {
	fields, _ := source.(manifest.Map)
	for _, block := range []string{"helm", "kustomize", "directory"} {
		if _, isMap := manifest.Get(fields, block, "valuesObject").(manifest.Map); !isMap && isEmpty(fields[block]) {
			delete(fields, block)
		}
	}
}

func isEmpty(v manifest.Value) bool {
	switch v := v.(type) {
	case manifest.Map:
		return !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(item manifest.Value) bool { return !isEmpty(item) })
	case []manifest.Value:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false
}

// fill returns own, with its empty fields taken from fallback.
func fill(own, fallback manifest.Value) manifest.Value {
	ownMap, isMap := own.(manifest.Map)
	fallbackMap, alsoMap := fallback.(manifest.Map)
	if !isMap || !alsoMap {
		if fallback != nil && (isEmpty(own) || own == 0.0) {
			return fallback
		}
		return own
	}
	out := maps.Clone(ownMap)
	for key, v := range fallbackMap {
		// To the controller, valuesObject is one value.
		if key != "valuesObject" || out[key] == nil {
			out[key] = fill(out[key], v)
		}
	}
	return out
}
