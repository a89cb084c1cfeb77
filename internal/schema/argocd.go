package schema

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/manifest"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

//go:embed argocd.yaml
var argoText []byte

// argoKinds returns the schemas of Argo CD's kinds, by name.
var argoKinds = sync.OnceValue(func() map[string]*spec.Schema {
	var types manifest.Map
	if err := yaml.Unmarshal(argoText, &types); err != nil {
		panic(err)
	}
	kinds := map[string]*spec.Schema{}
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		kinds[kind] = expand(types, kind)
	}
	return kinds
})

func expand(types manifest.Map, v manifest.Value) *spec.Schema {
	switch v := v.(type) {
	case []manifest.Value:
		return spec.ArrayProperty(expand(types, v[0]))
	case manifest.Map:
		if v["*"] != nil {
			return spec.MapProperty(expand(types, v["*"]))
		}
		s := new(spec.Schema).Typed("object", "")
		for names, field := range v {
			for name := range strings.FieldsSeq(names) {
				name, required := strings.CutSuffix(name, "!")
				s.SetProperty(name, *expand(types, field))
				if required {
					s.Required = append(s.Required, name)
				}
			}
		}
		return s
	}
	s := &spec.Schema{}
	switch v {
	case "any":
		s.AddExtension(preserveUnknown, true)
	case "string", "bool", "int", "intOrString":
		s.Type = map[manifest.Value][]string{"string": {"string"}, "bool": {"boolean"}, "int": {"integer"}, "intOrString": {"integer", "string"}}[v]
	default:
		return expand(types, types[v.(string)])
	}
	return s
}

// Admit does to one of Argo CD's objects what the API server does: it drops nulls
// and unknown fields, whose paths it returns, and refuses a wrong type.
func Admit(o manifest.Object) (unknown []string, err error) {
	s := argoKinds()[o.Kind()]
	prune(s, o.Data, func(p Problem) { unknown = append(unknown, p.Field) })
	slices.Sort(unknown)
	var wrong []string
	walk(s, o.Data, "", func(s *spec.Schema, v manifest.Value, field string) {
		if len(s.Type) > 0 && !s.Type.Contains(typeName(v)) {
			wrong = append(wrong, fmt.Sprintf("%s is %s, and must be of type %s", field, manifest.TypeOf(v), strings.Join(s.Type, " or ")))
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
