package shortcut

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
)

// readPatches records what a kustomization and its patches mention. It
// refuses a patch that could rename or delete an object.
func (s *survey) readPatches(k *kustomization) error {
	for _, p := range allPatches(k.spec) {
		if p.Options != nil && (p.Options.AllowNameChange || p.Options.AllowKindChange) {
			return ErrNoBatches
		}
		text := []byte(p.Patch)
		if p.Path != "" {
			var err error
			text, err = s.load(k, p.Path)
			if err != nil {
				return err
			}
		}
		if err := s.addGlobalMentions(text); err != nil {
			return err
		}
	}
	// The other fields, such as labels and images, also write their values into objects.
	others := maps.Clone(k.data)
	for _, field := range []string{"resources", "patches", "patchesJson6902"} {
		delete(others, field)
	}
	return s.addGlobalMentions(manifest.AppendJSON(nil, others))
}

// allPatches returns the patches of all three fields that hold them.
func allPatches(k types.Kustomization) []types.Patch {
	patches := slices.Concat(k.Patches, k.PatchesJson6902) //nolint:staticcheck // Old files still have it.
	for _, p := range k.PatchesStrategicMerge {            //nolint:staticcheck // Old files still have it.
		text := string(p)
		if isInline := strings.Contains(text, "\n") || strings.HasPrefix(text, "{"); isInline {
			patches = append(patches, types.Patch{Patch: text})
		} else {
			patches = append(patches, types.Patch{Path: text})
		}
	}
	return patches
}

// addGlobalMentions records the scalars of a patch, unless the patch may change which objects exist.
func (s *survey) addGlobalMentions(patch []byte) error {
	docs, err := manifest.Nodes(patch)
	if err != nil {
		return err
	}
	refused := hasInternalAnnotation(patch)
	eachScalar(&yaml3.Node{Content: docs}, "", func(key, value string) {
		s.global.mentions[value] = true
		refused = refused || mayChangeIdentity(key, value)
	})
	if refused {
		return ErrNoBatches
	}
	return nil
}

// identityPath matches the paths by which a JSON patch could rename an object.
// They include the annotations, in which Kustomize keeps an object's earlier names.
var identityPath = regexp.MustCompile(`^(|/kind|/apiVersion|/metadata(/name|/namespace|/annotations(/internal.*)?)?)$`)

// mayChangeIdentity reports whether a scalar of a patch could delete or rename an object, or remove all its annotations.
func mayChangeIdentity(key, value string) bool {
	isPath := strings.EqualFold(key, "path") || strings.EqualFold(key, "from")
	return key == "$patch" || key == "annotations" || isPath && identityPath.MatchString(value)
}

// eachScalar visits the values below n, each with its key. An item of a list has the key "".
func eachScalar(n *yaml3.Node, key string, visit func(key, value string)) {
	switch n.Kind {
	case yaml3.ScalarNode:
		visit(key, n.Value)
	case yaml3.AliasNode:
		// If the alias is of a list or a map, its scalars are visited where the anchor is.
		visit(key, n.Alias.Value)
	case yaml3.MappingNode:
		for i := 1; i < len(n.Content); i += 2 {
			eachScalar(n.Content[i], n.Content[i-1].Value, visit)
		}
	default:
		for _, child := range n.Content {
			eachScalar(child, "", visit)
		}
	}
}
