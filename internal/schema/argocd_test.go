package schema

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// fieldsOf lists each field's path with its type, and a mark if it is required.
func fieldsOf(s *structural, at string) (fields []string) {
	if s == nil {
		return nil
	}
	if s.XPreserveUnknownFields {
		return []string{at + " any"}
	}
	fields = []string{at + " " + strings.Join(allowedTypes(s), ",")}
	if s.ValueValidation != nil {
		for _, name := range s.ValueValidation.Required {
			fields = append(fields, at+"."+name+" required")
		}
	}
	for name, p := range s.Properties {
		fields = append(fields, fieldsOf(&p, at+"."+name)...)
	}
	if s.AdditionalProperties != nil {
		fields = append(fields, fieldsOf(s.AdditionalProperties.Structural, at+".*")...)
	}
	if s.Items != nil {
		fields = append(fields, fieldsOf(s.Items, at+"[]")...)
	}
	return fields
}

var crdPeer = testenv.Peer{Name: "argocd-crds", Variable: "ARGOCD_MANIFESTS", Version: func(t testing.TB, dir string) string {
	version, err := os.ReadFile(filepath.Join(dir, "..", "VERSION"))
	testenv.Must(t, err)
	return string(version)
}}

func specOfCRD(t *testing.T, dir, kind string) *structural {
	data, err := os.ReadFile(filepath.Join(dir, "crds", strings.ToLower(kind)+"-crd.yaml"))
	testenv.Must(t, err)
	crds, err := manifest.Parse(kind, data)
	testenv.Must(t, err)
	s, err := parseSchema(manifest.Get(manifest.Items(crds[0].Data, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties", "spec"))
	testenv.Must(t, err)
	return s
}

// without leaves out the fields at or below these paths, but for the mark of a required one.
func without(fields, paths []string) []string {
	return slices.DeleteFunc(fields, func(f string) bool {
		return slices.ContainsFunc(paths, func(at string) bool {
			return f != at+" required" && (strings.HasPrefix(f, at+" ") || strings.HasPrefix(f, at+".") || strings.HasPrefix(f, at+"["))
		})
	})
}

// Where our schema takes anything, as for the generators that need a live service, nothing is compared.
func TestArgoCDsKindsMatchItsCRDs(t *testing.T) {
	record := crdPeer.Record(t)
	for kind, ours := range argoKinds() {
		fields := slices.Sorted(slices.Values(fieldsOf(child(ours.structural, "spec"), kind)))
		var free []string
		for _, field := range fields {
			if at, found := strings.CutSuffix(field, " any"); found {
				free = append(free, at)
			}
		}
		got := sets.New(without(fields, free)...)
		// The lists have thousands of lines, so only a digest is recorded.
		want, err := record.Answer(t, kind+" "+strings.Join(free, " "), func() (string, error) {
			theirs := sets.New(without(fieldsOf(specOfCRD(t, record.Path, kind), kind), free)...)
			t.Logf("only ours: %q\nonly Argo CD's: %q", sets.List(got.Difference(theirs)), sets.List(theirs.Difference(got)))
			return digestOf(theirs), nil
		})
		testenv.Must(t, err)
		if digestOf(got) != want {
			t.Errorf("%s: got %swant %swith %s set, the test lists the fields that differ", kind, digestOf(got), want, crdPeer.Variable)
		}
	}
}

func digestOf(fields sets.Set[string]) string {
	return fmt.Sprintf("%d fields, SHA-256 %x\n", len(fields), sha256.Sum256([]byte(strings.Join(sets.List(fields), "\n"))))
}
