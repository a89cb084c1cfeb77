package kustomize

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
)

// A plugin asks for a hash or a merge with the first two annotations. The
// third is how Kustomize remembers the hash, which also works on a resource.
const (
	needsHashAnnotation = "kustomize.config.k8s.io/needs-hash"
	behaviorAnnotation  = "kustomize.config.k8s.io/behavior"
	hashSuffixMark      = konfig.ConfigAnnoDomain + "/needsHashSuffix"
)

// replaceKsops adds what a ksops generator makes to the named kustomization.
func (v *volume) replaceKsops(name string, k *types.Kustomization, c pluginConfig) error {
	objects, err := runKsops(v.in.At(v.files, path.Dir(name)), c.Object)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := v.addGenerated(name, k, o, standIn{v.label + o.Source, c.origin()}); err != nil {
			return fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
	}
	return nil
}

func (v *volume) addGenerated(name string, k *types.Kustomization, o manifest.Object, of standIn) error {
	annotations := manifest.Fields(o.Data, "metadata", "annotations")
	behavior, hashed := o.Text("metadata", "annotations", behaviorAnnotation), false
	if text, ok := annotations[needsHashAnnotation].(string); ok {
		var err error
		hashed, err = strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%s must be true or false", needsHashAnnotation)
		}
	}
	delete(annotations, needsHashAnnotation)
	delete(annotations, behaviorAnnotation)
	if behavior == "merge" || behavior == "replace" {
		config, err := v.asBuiltIn(name, o, behavior, hashed)
		k.Generators = append(k.Generators, v.addStandIn(path.Dir(name), []byte(config), of))
		return err
	}
	if hashed {
		annotations[hashSuffixMark] = "enabled"
	}
	k.Resources = append(k.Resources, v.addStandIn(path.Dir(name), manifest.AppendYAML(nil, o.Data), of))
	return nil
}

// asBuiltIn returns a built-in generator that makes o. Only what a generator
// makes can merge with a base's object, or replace it.
func (v *volume) asBuiltIn(name string, o manifest.Object, behavior string, hashed bool) (string, error) {
	var parsed struct {
		Metadata                     types.ObjectMeta
		Type                         string
		Immutable                    bool
		Data, StringData, BinaryData map[string]string
	}
	if o.Group() != "" || o.Kind() != "Secret" && o.Kind() != "ConfigMap" || json.Unmarshal(manifest.AppendJSON(nil, o.Data), &parsed) != nil {
		return "", fmt.Errorf("%s works only for a valid Secret or ConfigMap; use a patch", behaviorAnnotation)
	}
	encoded, text := parsed.BinaryData, parsed.Data
	if o.Kind() == "Secret" {
		encoded, text = parsed.Data, parsed.StringData
	}
	values := map[string]string{}
	for key, value := range encoded {
		data, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			return "", fmt.Errorf("the value of %s is not base64", key)
		}
		values[key] = string(data)
	}
	maps.Copy(values, text)
	args := types.SecretArgs{Type: parsed.Type, GeneratorArgs: types.GeneratorArgs{Behavior: behavior, Options: &types.GeneratorOptions{
		Labels: parsed.Metadata.Labels, Annotations: parsed.Metadata.Annotations, DisableNameSuffixHash: !hashed, Immutable: parsed.Immutable,
	}}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		args.FileSources = append(args.FileSources, key+"="+v.addVirtual(path.Dir(name), []byte(values[key])))
	}
	config, err := json.Marshal(struct {
		types.TypeMeta
		Metadata types.ObjectMeta `json:"metadata"`
		types.SecretArgs
	}{types.TypeMeta{APIVersion: konfig.BuiltinPluginApiVersion, Kind: o.Kind() + "Generator"}, types.ObjectMeta{Name: o.Name(), Namespace: o.Namespace()}, args})
	return string(config) + "\n", err
}
