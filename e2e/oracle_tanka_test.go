package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

var tankaPeer = testenv.Peer{Name: "tk", Variable: "TK_BIN", Version: func(t testing.TB, path string) string {
	o := testenv.Run(t, "", nil, path, "--version")
	_, version, _ := strings.Cut(o.Stdout+o.Stderr, "tk version ") // The time of day comes before it.
	return version
}}

// inOrder returns a stream's documents as JSON, with one spelling for each number.
func inOrder(t testing.TB, stream string) (docs []string) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		var doc manifest.Map
		err := decoder.Decode(&doc)
		if err == io.EOF {
			return docs
		}
		testenv.Must(t, err)
		text, err := json.Marshal(doc)
		testenv.Must(t, err)
		if doc != nil {
			docs = append(docs, string(text))
		}
	}
}

func wantAsTanka(t testing.TB, got, want string) {
	t.Helper()
	if got, want := inOrder(t, got), inOrder(t, want); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("slipway gave:\n%s\ntk gave:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func tkShow(t testing.TB, tk *testenv.Record, root, app string, flags ...string) string {
	t.Helper()
	shown, err := tk.Answer(t, fmt.Sprint(sidecar.ReadDir(t, root), app, flags), func() (string, error) {
		testenv.Need(t, "helm", "kustomize")
		return testenv.Output(t, root, helmHome(t), append([]string{tk.Path, "show", "--dangerous-allow-redirect", app}, flags...)...), nil
	})
	testenv.Must(t, err)
	return shown
}

func generateIn(t testing.TB, root, app string, flags ...string) string {
	t.Helper()
	return testenv.Output(t, root, testenv.Isolated(t), append([]string{testenv.Binary(t), "generate", app, "--repo-root", root}, flags...)...)
}

const (
	tankaSpec   = `{"apiVersion": "tanka.dev/v1alpha1", "kind": "Environment", "spec": {"namespace": "shop"}}`
	tankaObject = `local o(kind, name, more={}) = {apiVersion: 'v1', kind: kind, metadata: {name: name} + more};`
	tankaInline = tankaObject + `local env(name, data) = {apiVersion: 'tanka.dev/v1alpha1', kind: 'Environment',
		metadata: {name: name, namespace: 'lost'}, spec: {injectLabels: true}, data: data};`
)

var tankaOracles = map[string]struct {
	files       map[string]string
	tk, slipway []string
}{
	"extraction and order": {files: map[string]string{
		"envs/app/spec.json": tankaSpec,
		"envs/app/main.jsonnet": tankaObject + `{
			__ksonnet: 7, none: null, hidden:: 1, empty: {},
			kinds: [o(k, 'x') for k in ['Zebra', 'Ant', 'APIService', 'Ingress', 'Job', 'Deployment', 'Service', 'Role', 'ClusterRole',
				'Secret', 'ConfigMap', 'Namespace', 'IngressClass', 'StorageClass', 'PodDisruptionBudget', 'NetworkPolicy', 'CSIDriver']],
			list: {apiVersion: 'v1', kind: 'PodList', items: [o('Pod', 'b'), o('Pod', 'z', {namespace: 'a'}), o('Pod', 'e', {namespace: ''})]},
			generated: [{apiVersion: 'v1', kind: 'Pod', metadata: {generateName: n}} for n in ['y-', 'x-']],
			marked: [o('Node', 'in', {annotations: {'tanka.dev/namespaced': 'true'}}), o('Ant', 'out', {annotations: {'tanka.dev/namespaced': 'no'}})],
			bare: o('Ant', 'bare', {annotations: {}, labels: {}, namespace: null}) {__ksonnet: 1, spec: {big: 1e6, small: 0.1, text: 'no', none: null}},
		}`,
	}},
	"defaults and tk.env": {files: map[string]string{
		"envs/app/spec.json": `{"metadata": {"name": "lost", "labels": {"tier": "gold"}}, "unknown": 1, "spec": {"apiServer": "cluster.example:6443",
			"injectLabels": true, "tankaEnvLabelFromFields": [".metadata.labels.tier", ".spec.namespace"], "diffStrategy": "server",
			"resourceDefaults": {"labels": {"a": "1", "b": "2"}, "annotations": {"c": "3"}}}}`,
		"envs/app/main.jsonnet": tankaObject + `[o('Ant', 'a', {labels: {a: '', 'tanka.dev/environment': 'old'}}) {spec: (import 'tk').env}, o('Node', 'b')]`,
	}},
	"no namespace": {files: map[string]string{
		"envs/app/spec.json":    strings.Replace(tankaSpec, "shop", "", 1),
		"envs/app/main.jsonnet": tankaObject + `o('Ant', 'a', {annotations: {}})`,
	}},
	"imports below tkrc.yaml": {files: map[string]string{
		"tkrc.yaml": "", "envs/jsonnetfile.json": "{}", "envs/lib/c": "'inner lib'",
		"envs/app/a": "'base'", "lib/a": "'lib'", "lib/b": "'lib'", "envs/app/vendor/b": "'own vendor'",
		"envs/app/vendor/c": "'own vendor'", "vendor/c": "'vendor'", "vendor/d": "'vendor'", "envs/app/lib/d": "'own lib'",
		"lib/x/all":             "[import 'a', import 'b', import 'c', import 'd']",
		"envs/app/main.jsonnet": tankaInline + `env('only', o('Ant', 'a') {spec: import 'x/all'})`,
	}},
	"inline by name, with arguments": {
		files: map[string]string{"envs/app/main.jsonnet": tankaInline + `function(text, code) {a: [env('east-2', {}), env('west', error 'unused')],
			b: {c: env('east', o('Ant', text) {spec: [code, std.extVar('v')]})}}`},
		tk:      []string{"--name=east", "--tla-str=text=t", "--tla-code=code=1+1", "--ext-str=v=w"},
		slipway: []string{"-pjsonnet.environment=east", "-pjsonnet.tlas=text=t", "-pjsonnet.tlaCode=code=1+1", "-pjsonnet.extVars=v=w"},
	},
	"text functions": {files: map[string]string{
		"envs/app/spec.json": tankaSpec,
		"envs/app/main.jsonnet": tankaObject + `local n = std.native; o('Ant', 'a') {spec: [
			n('parseJson')('{"a": [1, 2.5, null]}'), n('parseYaml')(''),
			n('parseYaml')('a: &x {b: no, c: 0755, d: 2020-01-02, e: 1_000}\nf: {<<: *x, b: 1}\n---\n---\n- 1'),
			n('manifestJsonFromJson')(' {"z": 1, "a": ["<"]} ', 3),
			n('manifestYamlFromJson')(std.toString({z: [{a: 1e6, b: 'yes', c: 'x\ny\n'}], a10: 0.5, a2: null, long: std.repeat('word ', 40)})),
			n('escapeStringRegex')('a.b[c]'), n('regexMatch')('b+', 'abbc'), n('regexMatch')(string='a', regex='^b'),
			n('regexSubst')('(a)(b)', 'abab', '${2}$1'), n('sha256')('é'),
		]}`,
	}},
	"charts and kustomizations": {files: map[string]string{
		"envs/app/spec.json":    tankaSpec,
		"envs/app/main.jsonnet": tankaObject + `local all = import 'x/tools.libsonnet'; o('Ant', 'a') {spec: all}`,
		"lib/x/tools.libsonnet": `local from = {calledFrom: std.thisFile}, helm(opts) = std.native('helmTemplate')('web', './chart', from + {kubeVersion: '1.31.0'} + opts); [
			helm({values: {big: 12345678, gone: null, text: 'on', deep: {b: 2}}}),
			helm({NAMESPACE: 'other', includeCrds: false, skipTests: true, apiVersions: ['x/v1'], nameFormat: '{{ .metadata.name | upper }}'}),
			helm({noHooks: true}),
			std.native('kustomizeBuild')('../base', from),
		]`,
		"lib/x/chart/Chart.yaml":    "{apiVersion: v2, name: chart, version: 1.0.0}",
		"lib/x/chart/values.yaml":   "{big: 1, gone: here, deep: {a: 1}}",
		"lib/x/chart/crds/crd.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ants.example.org}\n",
		"lib/x/chart/templates/all.yaml": `# Only a comment.
---
apiVersion: v1
kind: HTTPRoute
metadata: {name: {{ .Release.Name }}-v2, namespace: {{ .Release.Namespace }}}
spec: {bare: yes, big: "{{ .Values.big }}", x: {{ .Capabilities.APIVersions.Has "x/v1" }}, values: {{ toJson .Values }}}
---
{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}
`,
		"lib/base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=no]}]\n",
		"lib/base/web.yaml":           deployment,
	}},
}

func TestTankaOracle(t *testing.T) {
	tk := tankaPeer.Record(t)
	for name, c := range tankaOracles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := testenv.Write(t, testenv.Write(t, t.TempDir(), map[string]string{"jsonnetfile.json": "{}"}), c.files)
			wantAsTanka(t, generateIn(t, root, "envs/app", c.slipway...), tkShow(t, tk, root, "envs/app", c.tk...))
		})
	}
	t.Run("example", func(t *testing.T) {
		root := example("tanka")
		wantAsTanka(t, generateIn(t, root, "environments/prod"), tkShow(t, tk, root, "environments/prod"))
		wantAsTanka(t, generateIn(t, root, "environments/regions", "-pjsonnet.environment=west"), tkShow(t, tk, root, "environments/regions", "--name=west"))
	})
}
