package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"k8s.io/apimachinery/pkg/runtime"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	kjson "sigs.k8s.io/json"
)

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

func has(s *spec.Schema, extension string) bool { on, _ := s.Extensions.GetBool(extension); return on }

func below(field, key string) string { return strings.TrimPrefix(field+"."+key, ".") }

// child returns the schema of an object's field, or nil.
func child(s *spec.Schema, key string) *spec.Schema {
	if p, declared := s.Properties[key]; declared {
		return &p
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Schema
	}
	return nil
}

// walk visits each value that has a schema, before those in it.
func walk(s *spec.Schema, v manifest.Value, field string, visit func(*spec.Schema, manifest.Value, string)) {
	if s == nil {
		return
	}
	visit(s, v, field)
	for key, item := range manifest.Fields(v) {
		walk(child(s, key), item, below(field, key), visit)
	}
	for i, item := range manifest.Items(v) {
		if s.Items != nil {
			walk(s.Items.Schema, item, fmt.Sprintf("%s[%d]", field, i), visit)
		}
	}
}

// prune drops nulls and unknown fields, and fills in defaults, as the API server
// does before it validates. An object's type and metadata need no declaring.
func prune(top *spec.Schema, data manifest.Value, unknown func(Problem)) {
	var metadata []string
	walk(top, data, "", func(s *spec.Schema, v manifest.Value, field string) {
		if slices.ContainsFunc(metadata, func(m string) bool { return field == m || strings.HasPrefix(field, m+".") }) {
			return
		}
		m, whole := manifest.Fields(v), field == "" || has(s, "x-kubernetes-embedded-resource")
		if whole {
			metadata = append(metadata, below(field, "metadata"))
		}
		if m == nil || len(s.Type) > 0 && !s.Type.Contains("object") {
			return
		}
		for key, item := range m {
			switch c := child(s, key); {
			case whole && (key == "apiVersion" || key == "kind" || key == "metadata"):
			case c == nil && !has(s, preserveUnknown) && (s.AdditionalProperties == nil || !s.AdditionalProperties.Allows):
				unknown(Problem{below(field, key), UnknownField})
				delete(m, key)
			case c != nil && item == nil && !c.Nullable:
				delete(m, key)
			}
		}
		for key, p := range s.Properties {
			if _, given := m[key]; !given && p.Default != nil {
				m[key] = runtime.DeepCopyJSONValue(p.Default)
			}
		}
	})
}

// parseSchema reads a CRD's, with Kubernetes' extensions turned into plain rules.
func parseSchema(raw manifest.Value) (*spec.Schema, error) {
	var adapt func(s *spec.Schema)
	adapt = func(s *spec.Schema) {
		if s == nil {
			return
		}
		if has(s, "x-kubernetes-int-or-string") {
			s.Type = []string{"integer", "string"}
		}
		if !strfmt.Default.ContainsName(s.Format) || !s.Type.Contains("string") {
			s.Format = ""
		}
		for key, p := range s.Properties {
			adapt(&p)
			s.Properties[key] = p
		}
		if s.AdditionalProperties != nil {
			adapt(s.AdditionalProperties.Schema)
		}
		if s.Items != nil && s.Items.Schema != nil {
			adapt(s.Items.Schema)
			if has(s, preserveUnknown) {
				s.Items.Schema.AddExtension(preserveUnknown, true)
			}
		}
	}
	s := &spec.Schema{}
	err := json.Unmarshal(manifest.AppendJSON(nil, raw), s)
	adapt(s)
	return s, err
}

// checkCustom holds an object to an OpenAPI schema. It does not evaluate CEL rules.
func checkCustom(s *spec.Schema, text []byte) (problems []Problem) {
	var data manifest.Map
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &data); err != nil {
		return []Problem{{"", err.Error()}}
	}
	delete(data, "status") // Applying it has no effect.
	prune(s, data, func(p Problem) { problems = append(problems, p) })
	for _, err := range validate.NewSchemaValidator(s, nil, "", strfmt.Default).Validate(data).Errors {
		p := Problem{"", err.Error()}
		if v, ok := errors.AsType[*openapierrors.Validation](err); ok {
			_, p.Message, _ = strings.Cut(p.Message, " in body ")
			p.Field, p.Message = strings.TrimPrefix(v.Name, "."), cmp.Or(p.Message, err.Error())
		}
		if p.Field != "status" && !strings.HasPrefix(p.Field, "status.") {
			problems = append(problems, p)
		}
	}
	walk(s, data, "", func(s *spec.Schema, v manifest.Value, field string) {
		listType, _ := s.Extensions.GetString("x-kubernetes-list-type")
		keys, _ := s.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
		seen := map[string]bool{}
		for i, item := range manifest.Items(v) {
			id := []manifest.Value{item}
			if listType == "map" {
				id = nil
				for _, key := range keys {
					id = append(id, manifest.Get(item, key))
				}
			}
			if seen[fmt.Sprint(id)] && (listType == "set" || listType == "map") {
				problems = append(problems, Problem{fmt.Sprintf("%s[%d]", field, i), "repeats an earlier item"})
			}
			seen[fmt.Sprint(id)] = true
		}
	})
	return problems
}
