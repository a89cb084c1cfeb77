package schema

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// fieldsOf lists each field's path with its type, and a mark if it is required.
func fieldsOf(s *spec.Schema, at string) (fields []string) {
	if s == nil {
		return nil
	}
	if has(s, preserveUnknown) {
		return []string{at + " any"}
	}
	fields = []string{at + " " + strings.Join(s.Type, ",")}
	for _, name := range s.Required {
		fields = append(fields, at+"."+name+" required")
	}
	for name, p := range s.Properties {
		fields = append(fields, fieldsOf(&p, at+"."+name)...)
	}
	if s.AdditionalProperties != nil {
		fields = append(fields, fieldsOf(s.AdditionalProperties.Schema, at+".*")...)
	}
	if s.Items != nil {
		fields = append(fields, fieldsOf(s.Items.Schema, at+"[]")...)
	}
	return fields
}

// Where our schema takes anything, as for the generators that need a live service, nothing is compared.
func TestArgoCDsKindsMatchItsCRDs(t *testing.T) {
	dir := testenv.FromEnv(t, "ARGOCD_MANIFESTS", "the manifests directory of Argo CD's source")
	for kind, ours := range argoKinds() {
		data, err := os.ReadFile(filepath.Join(dir, "crds", strings.ToLower(kind)+"-crd.yaml"))
		testenv.Must(t, err)
		crds, err := manifest.Parse(kind, data)
		testenv.Must(t, err)
		theirs, err := parseSchema(manifest.Get(manifest.Items(crds[0].Data, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties", "spec"))
		testenv.Must(t, err)
		got, want := sets.New(fieldsOf(child(ours, "spec"), kind)...), sets.New(fieldsOf(theirs, kind)...)
		for field := range got.Difference(want) {
			if at, free := strings.CutSuffix(field, " any"); free {
				got.Delete(field)
				maps.DeleteFunc(want, func(f string, _ sets.Empty) bool {
					return f != at+" required" && (strings.HasPrefix(f, at+" ") || strings.HasPrefix(f, at+".") || strings.HasPrefix(f, at+"["))
				})
			}
		}
		if !got.Equal(want) {
			t.Errorf("only ours: %q\nonly Argo CD's: %q", sets.List(got.Difference(want)), sets.List(want.Difference(got)))
		}
	}
}
