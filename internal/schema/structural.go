package schema

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/manifest"
)

// structural is a schema in the form that the API server works with.
type structural = structuralschema.Structural

// parseSchema reads the openAPIV3Schema of a CRD.
func parseSchema(raw manifest.Value) (*structural, error) {
	var v1 apiextensionsv1.JSONSchemaProps
	if err := manifest.Decode(raw, &v1); err != nil {
		return nil, err
	}
	return toStructural(&v1)
}

func toStructural(v1 *apiextensionsv1.JSONSchemaProps) (*structural, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v1, &internal, nil); err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(&internal)
}

// allowedTypes returns the JSON types that a value may have, or nil if it may have any.
func allowedTypes(s *structural) []string {
	switch {
	case s.XIntOrString:
		return []string{"integer", "string"}
	case s.Type != "":
		return []string{s.Type}
	}
	return nil
}

func hasWrongType(s *structural, v manifest.Value) bool {
	allowed := allowedTypes(s)
	return allowed != nil && !slices.Contains(allowed, typeName(v))
}

func below(field, key string) string { return strings.TrimPrefix(field+"."+key, ".") }

// child returns the schema of an object's field, or nil.
func child(s *structural, key string) *structural {
	if p, declared := s.Properties[key]; declared {
		return &p
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// walk visits each value that has a schema, and then the values inside it.
func walk(s *structural, v manifest.Value, field string, visit func(*structural, manifest.Value, string)) {
	if s == nil {
		return
	}
	visit(s, v, field)
	for key, item := range manifest.Fields(v) {
		walk(child(s, key), item, below(field, key), visit)
	}
	for i, item := range manifest.Items(v) {
		walk(s.Items, item, fmt.Sprintf("%s[%d]", field, i), visit)
	}
}

// prune drops nulls and unknown fields, and fills in defaults, as the API server does
// before it validates. It returns the sorted paths of the unknown fields.
func prune(top *structural, object manifest.Map) (unknown []string) {
	var mistyped []string
	walk(top, object, "", func(s *structural, v manifest.Value, field string) {
		fields := manifest.Fields(v)
		switch {
		case fields == nil && manifest.Items(v) == nil:
		case hasWrongType(s, v):
			mistyped = append(mistyped, field)
		case fields != nil:
			applyDefaults(s, fields)
		default:
			applyItemDefaults(s.Items, manifest.Items(v))
		}
	})
	unknown = pruning.PruneWithOptions(object, top, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	// A map that should be a string is one mistake, so its keys are not reported as well.
	return slices.DeleteFunc(unknown, func(field string) bool {
		return slices.ContainsFunc(mistyped, func(parent string) bool {
			return strings.HasPrefix(field, parent+".") || strings.HasPrefix(field, parent+"[")
		})
	})
}

// applyDefaults drops an object's nulls and fills in its defaults. The API server's own
// defaulting package is not used, as it would link a CEL interpreter into the program.
func applyDefaults(s *structural, fields manifest.Map) {
	for key, v := range fields {
		if v != nil {
			continue
		}
		switch c := child(s, key); {
		case c == nil || c.Nullable:
		case c.Default.Object != nil:
			fields[key] = runtime.DeepCopyJSONValue(c.Default.Object)
		default:
			delete(fields, key)
		}
	}
	for key, p := range s.Properties {
		if _, given := fields[key]; !given && p.Default.Object != nil {
			fields[key] = runtime.DeepCopyJSONValue(p.Default.Object)
		}
	}
}

// applyItemDefaults replaces each null in a list by the default of the items' schema, if it has one.
func applyItemDefaults(s *structural, items []manifest.Value) {
	if s == nil || s.Nullable || s.Default.Object == nil {
		return
	}
	for i, item := range items {
		if item == nil {
			items[i] = runtime.DeepCopyJSONValue(s.Default.Object)
		}
	}
}
