package shortcut_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway/slipway/generators/kustomize/shortcut"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// newApp returns the kustomization in /app of a file system in memory.
func newApp(t *testing.T, texts map[string]string) shortcut.App {
	files := filesys.MakeFsInMemory()
	for name, text := range texts {
		testenv.Must(t, files.WriteFile(name, []byte(text)))
	}
	build := func(files filesys.FileSystem) ([]*resource.Resource, error) {
		options := krusty.MakeDefaultOptions()
		options.Reorder = krusty.ReorderOptionUnspecified
		built, err := krusty.MakeKustomizer(options).Run(files, "/app")
		if err != nil {
			return nil, err
		}
		return built.Resources(), nil
	}
	convert := func(resources []*resource.Resource) (all []manifest.Object, err error) {
		for _, r := range resources {
			objects, err := manifest.Parse("built", []byte(r.MustYaml()))
			testenv.Must(t, err)
			all = append(all, objects...)
		}
		return all, nil
	}
	return shortcut.App{Files: files, Dir: "/app", Build: build, Convert: convert}
}

func buildWhole(t *testing.T, app shortcut.App) []manifest.Object {
	resources, err := app.Build(app.Files)
	testenv.Must(t, err)
	objects, err := app.Convert(resources)
	testenv.Must(t, err)
	return objects
}

// largeBase has pods that each refer to their own Secret, to one ServiceAccount and to a generated ConfigMap.
func largeBase() map[string]string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: runner}\n")
	for i := range 70 {
		fmt.Fprintf(&text, `---
apiVersion: v1
kind: Secret
metadata: {name: login-%[1]d}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-%[1]d}
spec:
  serviceAccountName: runner
  volumes: [{name: a, secret: {secretName: login-%[1]d}}, {name: b, configMap: {name: settings}}]
`, i)
	}
	return map[string]string{
		"/base/all.yaml":           text.String(),
		"/base/kustomization.yaml": "resources: [all.yaml]\nnameSuffix: -b\nconfigMapGenerator: [{name: settings, literals: [a=b]}]",
	}
}

func TestBatchesGiveTheObjectsOfOneBuild(t *testing.T) {
	for name, kustomization := range map[string]string{
		"renamed": "resources: [../base]\nnamePrefix: a-\nnamespace: shop",
		"bases":   "bases: [../base]\nnamePrefix: a-",
		"patched": "resources: [../base]\npatches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: pod-9, labels: {a: b}}}'}]",
	} {
		t.Run(name, func(t *testing.T) {
			files := largeBase()
			files["/app/kustomization.yaml"] = kustomization
			app := newApp(t, files)
			got, err := shortcut.BuildInBatches(t.Context(), app)
			testenv.Must(t, err)
			// The plain build comes second, so that it also shows that the batches have changed no file.
			if got, want := string(manifest.Stream(got)), string(manifest.Stream(buildWhole(t, app))); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestBatchesAreRefusedWhereTheyCouldDiffer(t *testing.T) {
	const base = "resources: [../base]\n"
	for name, kustomization := range map[string]string{
		"own order":       base + "sortOptions: {order: fifo}",
		"replacement":     base + "replacements: [{source: {kind: ServiceAccount}}]",
		"deleting patch":  base + "patches: [{patch: '{apiVersion: v1, kind: Pod, metadata: {name: pod-1}, $patch: delete}'}]",
		"renaming patch":  base + "patches: [{target: {name: pod-1}, patch: '- {op: replace, path: /metadata/name, value: b}'}]",
		"restricted file": "resources: [../base/all.yaml]",
		"missing file":    "resources: [../base, absent.yaml]",
		"cycle":           "resources: [../base, ../app]",
	} {
		files := map[string]string{"/app/kustomization.yaml": kustomization}
		maps.Copy(files, largeBase())
		if _, err := shortcut.BuildInBatches(t.Context(), newApp(t, files)); !errors.Is(err, shortcut.ErrNoBatches) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.example.test
spec:
  group: example.test
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
    served: true
`

func TestSchemasAreRestoredOnlyIfUntouched(t *testing.T) {
	patch := func(operation string) string {
		return "patches: [{target: {kind: CustomResourceDefinition}, patch: '- " + operation + "'}]"
	}
	for _, c := range []struct {
		name, kustomization string
		restored            bool
	}{
		{"labelled", "labels: [{pairs: {a: b}}]", true},
		{"removed", patch("{op: remove, path: /spec/versions/0/schema}"), false},
		{"replaced", patch("{op: replace, path: /spec/versions/0/schema, value: other}"), false},
		{"copied", patch("{op: copy, from: /spec/versions/0/schema, path: /spec/other}"), false},
	} {
		build := func(text string) []manifest.Object {
			files := map[string]string{"/app/kustomization.yaml": "resources: [crd.yaml]\n" + c.kustomization, "/app/crd.yaml": text}
			return buildWhole(t, newApp(t, files))
		}
		var schemas shortcut.Schemas
		short := string(schemas.Extract([]byte(crd)))
		if schemas.Len() != 1 || strings.Contains(short, "openAPIV3Schema") {
			t.Fatalf("the schema is still in\n%s", short)
		}
		objects := build(short)
		schemas.CountPlaceholders(manifest.Stream(objects))
		err := schemas.Restore(objects)
		if (err == nil) != c.restored {
			t.Errorf("%s: got %v", c.name, err)
		}
		if got, want := string(manifest.Stream(objects)), string(manifest.Stream(build(crd))); err == nil && got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
}
