package flux_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: old}}
spec:
  template:
    spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: proxy}]}
`

const variables = `apiVersion: v1
kind: ConfigMap
metadata: {name: vars}
data:
  plain: ${word}
  forms: ${word^^} ${#word} ${word:1:3} ${word#h} ${word%o} ${word//l/L} ${none:=d} ${empty:-e}
  dollars: pa$$word $word $(word) $${word}
  quoted: ${quote}${count}${quote}
  ${word}-key: x
  long: this line is long enough for the encoder to fold it somewhere near ${none:=a default with spaces} or after it
  block: |
    first ${lines}
    second
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: typed}
spec: {count: "${count}", flag: "${flag}", nothing: "${empty}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: skipped, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
data: {a: "${word}"}
`

const words = `apiVersion: example.org/v1
kind: Widget
metadata: {name: words}
spec:
  plain: [yes, off, 0644, 1e3, 1.0, 2026-01-02, 12345678901234567]
  filled: ["${word}", "${mode}", "${day}", "a ${word}"]
  block: |
    one
    two
`

func TestKustomizationsMatchFlux(t *testing.T) {
	testenv.Need(t, "flux")
	files := map[string]string{
		"base/kustomization.yaml": "resources: [web.yaml]\nnamePrefix: old-\nnamespace: old\nconfigMapGenerator: [{name: made, files: [../common.txt]}]",
		"base/web.yaml":           workload,
		"common.txt":              "text",
		"part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {part: added}",
		"vars/a.yaml":             variables,
		"bare/kustomization.yaml": "configMapGenerator: [{name: only, literals: [a=b]}]",

		"tags/kustomization.yaml": "resources: [../base]\nimages: [{name: web, newName: own/web, newTag: '2'}, {name: proxy, newName: own/proxy, digest: 'sha256:abc'}]",
		"text/kustomization.yaml": "resources: [a.yaml]\r\ncommonAnnotations: {word: 'on'}\r\nconfigMapGenerator: [{name: made, files: [crlf.txt], envs: [a.env]}]\r\n",
		"text/a.yaml":             "\ufeff" + strings.ReplaceAll(words, "\n", "\r\n"),
		"text/crlf.txt":           "\ufeffone\r\ntwo\r\n",
		"text/a.env":              "\ufeffA=1\r\nB=2\r\n",

		"loose/.hidden.yaml":           testenv.ConfigMap("hidden"),
		"loose/a.json":                 `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}`,
		"loose/deep/er/a.yml":          testenv.ConfigMap("deep"),
		"loose/own/kustomization.yaml": "resources: [a.yaml]",
		"loose/own/a.yaml":             testenv.ConfigMap("listed"),
		"loose/own/b.yaml":             testenv.ConfigMap("unlisted"),
	}
	for name, spec := range map[string]string{
		"plain":      "path: base",
		"names":      "path: base, namePrefix: a-, nameSuffix: -z, targetNamespace: shop",
		"images":     "path: base, images: [{name: web, newName: mirror/web}, {name: proxy, digest: 'sha256:abc'}]",
		"components": "path: base, components: [../part, ../absent], ignoreMissingComponents: true",
		"patches": `path: base, namePrefix: a-, patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}'},
  {target: {labelSelector: team=old}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}, {target: {kind: Absent}, patch: '[{"op": "remove", "path": "/a"}]'}]`,
		"metadata":     "path: base, commonMetadata: {labels: {team: new}, annotations: {a: b}}",
		"no file":      "path: loose, targetNamespace: shop",
		"no resources": "path: bare",
		"variables":    `path: vars, postBuild: {substitute: {word: hello, count: "3", flag: "true", empty: "", quote: '"', lines: "a\nb"}}`,
		// Each entry gives all its fields: Flux 2.8 replaces the file's entry, and 2.9 merges the two.
		"own images":          "path: tags, images: [{name: own/web, newTag: '3'}, {name: proxy, newName: p, newTag: '4'}, {name: web, newName: mirror/web, newTag: '5'}]",
		"text":                "path: text",
		"text with variables": `path: text, postBuild: {substitute: {word: "no", mode: "0644", day: "2026-01-02"}}`,
		"no variables":        "path: vars, postBuild: {}",
	} {
		t.Run(name, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), files)
			text := kustomization("k", "interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, "+spec)
			got := parse(t, generate(t, root, text))
			own, err := manifest.Parse("spec", []byte(text))
			testenv.Must(t, err)
			testenv.Write(t, root, map[string]string{"k.yaml": string(manifest.AppendYAML(nil, own[0].Data))})
			want := parse(t, testenv.Run(t, root, []string{"KUBECONFIG=" + os.DevNull},
				"flux", "build", "kustomization", "k", "--namespace=f", "--dry-run", "--kustomization-file=k.yaml", "--path="+own[0].Text("spec", "path")))
			if len(want) == 0 || len(got) != len(want) || !reflect.DeepEqual(byName(got), byName(want)) {
				t.Errorf("got\n%s\nand Flux gives\n%s", manifest.AppendYAML(nil, byName(got)), manifest.AppendYAML(nil, byName(want)))
			}
		})
	}
}

func byName(objects []manifest.Object) manifest.Map {
	all := manifest.Map{}
	for _, o := range objects {
		all[o.String()] = o.Data
	}
	return all
}
