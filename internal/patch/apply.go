package patch

import (
	"errors"
	"fmt"
	"maps"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

// parsedPatch is either strategic merge patches or the operations of a JSON patch.
type parsedPatch struct {
	merges     []manifest.Object
	operations jsonpatch.Patch
}

func parsePatch(parser manifest.Parser, source string, patch types.Patch) (p parsedPatch, err error) {
	docs, err := parser.Documents(source, []byte(patch.Patch))
	if err != nil {
		return p, err
	}
	var operations []manifest.Value
	for i, doc := range docs {
		switch doc := doc.(type) {
		case []manifest.Value:
			operations = append(operations, doc...)
		case manifest.Map:
			p.merges, err = manifest.AppendObjects(p.merges, source, fmt.Sprintf("document %d", i+1), doc)
			if err != nil {
				return p, err
			}
		default:
			return p, fmt.Errorf("%s: document %d is %s; a patch is a part of an object, or a list of JSON patch operations", source, i+1, manifest.TypeOf(doc))
		}
	}
	switch {
	case len(operations) == 0 && len(p.merges) == 0:
		err = errors.New("the patch is empty")
	case len(operations) == 0:
	case len(p.merges) > 0:
		err = errors.New("holds both a strategic merge patch and a JSON patch; give each its own entry")
	case patch.Target == nil:
		err = errors.New("a JSON patch needs a target")
	default:
		p.operations, err = parseOperations(operations)
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w", source, err)
	}
	return p, nil
}

// operands gives what each operation needs besides its path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "copy": "from", "move": "from", "remove": "path"}

func parseOperations(operations []manifest.Value) (jsonpatch.Patch, error) {
	for i, operation := range operations {
		fields, _ := operation.(manifest.Map)
		op, _ := fields["op"].(string)
		if operands[op] == "" {
			return nil, fmt.Errorf("operation %d: op must be add, remove, replace, move, copy or test", i+1)
		}
		if path, _ := fields["path"].(string); fields["path"] != "" && (path == "" || path[0] != '/') {
			return nil, fmt.Errorf("operation %d: needs a path that starts with /", i+1)
		}
		if _, has := fields[operands[op]]; !has {
			return nil, fmt.Errorf("operation %d: %s needs %q", i+1, op, operands[op])
		}
	}
	return jsonpatch.DecodePatch(manifest.AppendJSON(nil, operations))
}

func applyOperations(data manifest.Map, operations jsonpatch.Patch) (manifest.Map, error) {
	// Kustomize keeps notes in every object's annotations, so patches that add
	// one are written as if the map were always there.
	metadata, _ := data["metadata"].(manifest.Map)
	was, had := metadata["annotations"]
	lent := metadata != nil && was == nil
	if lent {
		metadata["annotations"] = manifest.Map{}
	}
	text, err := operations.Apply(manifest.AppendJSON(nil, data))
	if err != nil {
		return nil, err
	}
	result, err := manifest.FromJSON(string(text))
	data, ok := result.(manifest.Map)
	if err != nil || !ok {
		return nil, errors.New("the result is not an object")
	}
	metadata, _ = data["metadata"].(manifest.Map)
	if annotations, ok := metadata["annotations"].(manifest.Map); lent && ok && len(annotations) == 0 {
		metadata["annotations"] = nil
		if !had {
			delete(metadata, "annotations")
		}
	}
	return data, nil
}

// applyMerge returns nil if the patch deletes the object. What identifies the
// object stays as it is, unless the options say otherwise.
func applyMerge(o manifest.Object, patch manifest.Map, options *types.PatchArgs, rules map[listPlace]listRule) (manifest.Map, error) {
	top := maps.Clone(o.Data)
	metadata, _ := top["metadata"].(manifest.Map)
	metadata = maps.Clone(metadata)
	result, err := merger{yaml.TypeMeta{APIVersion: o.Text("apiVersion"), Kind: o.Kind()}, rules}.merge(o.Data, patch, nil)
	data, _ := result.(manifest.Map)
	if data == nil {
		return nil, err
	}
	after, _ := data["metadata"].(manifest.Map)
	if after == nil {
		after = manifest.Map{}
		data["metadata"] = after
	}
	restore := func(into, from manifest.Map, key string, mayChange bool) {
		if mayChange && into[key] != nil {
			return
		}
		was, had := from[key]
		into[key] = was
		if !had {
			delete(into, key)
		}
	}
	restore(data, top, "apiVersion", false)
	restore(data, top, "kind", options != nil && options.AllowKindChange)
	restore(after, metadata, "name", options != nil && options.AllowNameChange)
	restore(after, metadata, "namespace", false)
	return data, nil
}
