package schema

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

//go:embed argocd.yaml
var argoText []byte

// argoKinds returns the schemas of Argo CD's kinds, by name.
var argoKinds = sync.OnceValue(func() map[string]*customSchema {
	var types manifest.Map
	if err := yaml.Unmarshal(argoText, &types); err != nil {
		panic(err)
	}
	kinds := map[string]*customSchema{}
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		kinds[kind] = newCustomSchema(expand(types, kind))
	}
	return kinds
})

// expand turns a type in the notation of argocd.yaml into a schema.
func expand(types manifest.Map, v manifest.Value) *structural {
	s := &structural{}
	switch v := v.(type) {
	case []manifest.Value:
		s.Type = "array"
		s.Items = expand(types, v[0])
	case manifest.Map:
		return expandObject(types, v)
	case string:
		switch v {
		case "any":
			s.XPreserveUnknownFields = true
		case "intOrString":
			s.XIntOrString = true
		case "string":
			s.Type = "string"
		case "bool":
			s.Type = "boolean"
		case "int":
			s.Type = "integer"
		default:
			return expand(types, types[v])
		}
	default:
		panic(fmt.Sprintf("argocd.yaml: %v is not a type", v))
	}
	return s
}

func expandObject(types, fields manifest.Map) *structural {
	s := &structural{}
	s.Type = "object"
	if fields["*"] != nil {
		s.AdditionalProperties = &structuralschema.StructuralOrBool{Bool: true, Structural: expand(types, fields["*"])}
		return s
	}
	s.Properties = map[string]structural{}
	s.ValueValidation = &structuralschema.ValueValidation{}
	for names, field := range fields {
		for name := range strings.FieldsSeq(names) {
			name, required := strings.CutSuffix(name, "!")
			s.Properties[name] = *expand(types, field)
			if required {
				s.ValueValidation.Required = append(s.ValueValidation.Required, name)
			}
		}
	}
	return s
}

// Admit does to one of Argo CD's objects what the API server does: it drops nulls
// and unknown fields, whose paths it returns, and refuses a wrong type.
func Admit(o manifest.Object) (unknown []string, err error) {
	kind := argoKinds()[o.Kind()]
	if kind == nil {
		return nil, nil
	}
	s := kind.structural
	unknown = prune(s, o.Data)
	var wrong []string
	walk(s, o.Data, "", func(s *structural, v manifest.Value, field string) {
		if hasWrongType(s, v) {
			allowed := strings.Join(allowedTypes(s), " or ")
			wrong = append(wrong, fmt.Sprintf("%s is %s, and must be of type %s", field, manifest.TypeOf(v), allowed))
		}
	})
	if len(wrong) > 0 {
		slices.Sort(wrong)
		return unknown, fmt.Errorf("the cluster would refuse it: %s", strings.Join(wrong, "; "))
	}
	return unknown, nil
}

func typeName(v manifest.Value) string {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Float64(); err == nil && n == math.Trunc(n) {
			return "integer"
		}
	case string:
		return "string"
	case bool:
		return "boolean"
	case []manifest.Value:
		return "array"
	case manifest.Map:
		return "object"
	}
	return ""
}
