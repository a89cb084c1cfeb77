package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv/memory"
)

// A chart's files are read, and its crds/ parsed, on several cores.
func TestAChartsOrderAndErrorsDoNotDependOnTiming(t *testing.T) {
	files := memory.Tree{"app/Chart.yaml": chart, "app/templates/a.yaml": cm("a")}
	var want []string
	for i := range 40 {
		name := fmt.Sprintf("app/crds/%02d.yaml", i)
		// Earlier files take longer.
		files[name] = cm(fmt.Sprint("crd", i)) + strings.Repeat("# A comment.\n", (40-i)*200)
		want = append(want, name)
	}
	want = append(want, "app/templates/a.yaml")
	result, err := Run(t.Context(), request(files))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(result.Manifests, want, func(m Manifest, source string) bool { return m.Source == source }) {
		t.Errorf("got %v, want objects from %v", result.Manifests, want)
	}

	brokenCRDs := files.With(memory.Tree{"app/crds/07.yaml": files["app/crds/07.yaml"] + "a: [", "app/crds/08.yaml": "a: ["})
	for wantErr, broken := range map[string]memory.Tree{
		"app/crds/07.yaml (rendered)": brokenCRDs.With(memory.Tree{"app/templates/a.yaml": "a: ["}),
		"the template failed":         brokenCRDs.With(memory.Tree{"app/templates/a.yaml": `{{ fail "the template failed" }}`}),
		"app/templates/a.yaml:1":      brokenCRDs.With(memory.Tree{"app/templates/a.yaml": "\x00", "app/templates/b.yaml": "\x00"}),
	} {
		if result, err := Run(t.Context(), request(broken)); result != nil || err == nil || !strings.Contains(err.Error(), wantErr) {
			t.Errorf("got %v, want an error with %q", err, wantErr)
		}
	}
}
