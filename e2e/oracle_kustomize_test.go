package e2e

import (
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

var kustomizeOracles = map[string]map[string]string{
	"generators": {
		"base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=1, b=2]}]\n",
		"base/web.yaml":           deployment,
		"app/kustomization.yaml": `resources: [../base]
nameSuffix: -prod
generatorOptions: {labels: {generated: "true"}}
configMapGenerator:
  - {name: settings, behavior: merge, literals: ["b=é <&>", 'c="quoted"'], envs: [more.env]}
  - {name: files, files: [crlf.ini, other=blob.bin], options: {immutable: true}}
secretGenerator: [{name: token, type: Opaque, literals: [token=example], options: {disableNameSuffixHash: true}}]
`,
		"app/more.env": "# comment\nD=4\n",
		"app/crlf.ini": "a=1\r\n",
		"app/blob.bin": "\xff\x00\xfe",
	},
	"patches and replacements": {
		"app/kustomization.yaml": `resources: [web.yaml, gone.yaml, local.yaml]
patches:
  - path: pause.yaml
  - {path: add.json, target: {kind: Deployment}}
  - patch: "{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: gone}}"
replacements:
  - source: {kind: ConfigMap, name: local, fieldPath: data.tag}
    targets: [{select: {kind: Deployment}, fieldPaths: ["spec.template.spec.containers.[name=web].image"], options: {delimiter: ":", index: 1}}]
`,
		"app/web.yaml":   deployment,
		"app/gone.yaml":  testenv.ConfigMap("gone"),
		"app/local.yaml": testenv.ConfigMap("local") + "  annotations: {config.kubernetes.io/local-config: 'true'}\ndata: {tag: '9'}\n",
		"app/pause.yaml": pausePatch,
		"app/add.json":   addPatch,
	},
	"deprecated fields": {
		"base/kustomization.yaml": "resources: [web.yaml]\n",
		"base/web.yaml":           deployment,
		"app/kustomization.yaml": `bases: [../base]
resources: [uses.yaml]
commonLabels: {team: a}
imageTags: [{name: web, newTag: "2"}]
patchesStrategicMerge: [pause.yaml]
patchesJson6902: [{path: add.json, target: {group: apps, version: v1, kind: Deployment, name: web}}]
vars: [{name: WEB, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]
`,
		"app/uses.yaml":  testenv.ConfigMap("uses") + "  annotations: {web: $(WEB)}\n",
		"app/pause.yaml": pausePatch,
		"app/add.json":   addPatch,
	},
	"built-in plugins and metadata": {
		"app/kustomization.yaml": `resources: [web.yaml]
buildMetadata: [originAnnotations, transformerAnnotations]
namespace: prod
transformers:
  - prefix.yaml
  - |
    apiVersion: builtin
    kind: AnnotationsTransformer
    metadata: {name: inline}
    annotations: {a: b}
    fieldSpecs: [{path: metadata/annotations, create: true}]
`,
		"app/web.yaml":    deployment,
		"app/prefix.yaml": "apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: p-\nfieldSpecs: [{path: metadata/name}]\n",
	},
	"scalars": {
		"app/kustomization.yaml": "resources: [toy.yaml]\ncommonAnnotations: {day: 2024-01-02, word: 'on'}\n",
		"app/toy.yaml": `apiVersion: toys.example/v1
kind: Toy
metadata: {name: toy}
spec:
  plain: [yes, on, 0644, 0x1F, 1e3, 1.0, 9007199254740993, 2024-01-02, 2024-01-02T03:04:05Z, ~, "12:30", 1_000]
  first: &shared {a: 1}
  second: {<<: *shared, b: 2}
  text: |+
    kept

  empty: {}
`,
	},
	"a schema of its own": {
		"app/kustomization.yaml": "resources: [toy.yaml]\nopenapi: {path: schema.json}\npatches: [{path: patch.yaml}]\n",
		"app/toy.yaml":           "{apiVersion: toys.example/v1, kind: Toy, metadata: {name: toy}, parts: [{name: a}, {name: b}]}",
		"app/patch.yaml":         "{apiVersion: toys.example/v1, kind: Toy, metadata: {name: toy}, parts: [{name: b, size: 2}]}",
		"app/schema.json": `{"definitions": {"v1.Toy": {
  "type": "object",
  "x-kubernetes-group-version-kind": [{"group": "toys.example", "version": "v1", "kind": "Toy"}],
  "properties": {"parts": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}
}}}`,
	},
}

func TestKustomizeOracle(t *testing.T) {
	testenv.Need(t, "kustomize")
	for name, files := range kustomizeOracles {
		t.Run(name, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), files)
			got, err := slipwayGenerate(t, root, "app")
			testenv.Must(t, err)
			want, err := kustomizeBuild(t, filepath.Join(root, "app"))
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
}
