package flux_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func object(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: f}, spec: {%s}}\n", apiVersion, kind, name, spec)
}

func source(kind, name, spec string) string {
	return object("source.toolkit.fluxcd.io/v1", kind, name, spec)
}

func kustomization(name, spec string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec)
}

func release(name, spec string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
}

// generate expands the Flux objects, which it puts in the repository's app/.
func generate(t *testing.T, root, objects string, env ...string) testenv.Outcome {
	t.Helper()
	testenv.Write(t, root, map[string]string{"app/flux.yaml": objects, "app/slipway.yaml": "{generator: flux, allowEmpty: true}"})
	return testenv.Run(t, root, append(testenv.Isolated(t), env...), testenv.Binary(t), "generate", "app", "--repo-root", root)
}

func parse(t *testing.T, o testenv.Outcome) []manifest.Object {
	t.Helper()
	if o.Status != 0 {
		t.Fatalf("exit status %d: %s", o.Status, o.Stderr)
	}
	objects, err := manifest.Parse("output", []byte(o.Stdout))
	testenv.Must(t, err)
	return objects
}

func wantNames(t *testing.T, o testenv.Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, o := range parse(t, o) {
		got = append(got, o.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, o testenv.Outcome, text string) {
	t.Helper()
	if o.Status != 1 || o.Stdout != "" || !strings.Contains(o.Stderr, text) {
		t.Errorf("exit status %d and %q, want an error with %q", o.Status, o.Stderr, text)
	}
}
