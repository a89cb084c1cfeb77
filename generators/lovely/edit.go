package lovely

import (
	"cmp"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/patch"
)

// edit applies a tool's MERGE and then its PATCH to a file.
func (r *run) edit(tool, name string) error {
	for _, step := range []struct {
		variable string
		apply    func(text, change []byte) ([]byte, error)
	}{{tool + "_MERGE", merge}, {tool + "_PATCH", applyPatch}} {
		change := []byte(r.options[step.variable])
		if len(change) == 0 {
			continue
		}
		text, err := r.at(".").Repo.ReadFile(name)
		if err == nil {
			text, err = r.in.Decrypt(name, text)
		}
		if err == nil {
			text = manifest.Readable(text)
			err = cmp.Or(r.in.Parser.Screen(name, text), r.in.Parser.Screen("the value", change))
		}
		if err == nil {
			text, err = step.apply(text, change)
		}
		if err != nil {
			return fmt.Errorf("%s%s on %s: %w", prefix, step.variable, name, err)
		}
		if err := r.write(name, text); err != nil {
			return err
		}
	}
	return nil
}

func merge(text, change []byte) ([]byte, error) {
	patch.SchemaLock.Lock()
	defer patch.SchemaLock.Unlock()
	merged, err := merge2.MergeStrings(string(change), string(text), false, kyaml.MergeOptions{ListIncreaseDirection: kyaml.MergeOptionsListAppend})
	return []byte(merged), err
}

func applyPatch(text, change []byte) ([]byte, error) {
	change, changeErr := yaml.YAMLToJSON(change)
	text, textErr := yaml.YAMLToJSON(text)
	operations, err := jsonpatch.DecodePatch(change)
	if err := cmp.Or(changeErr, textErr, err); err != nil {
		return nil, err
	}
	text, err = operations.Apply(text)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(text)
}
