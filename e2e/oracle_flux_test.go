package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// releaseCase is a HelmRelease, in a namespace that is named after the case.
type releaseCase struct {
	// name is the HelmRelease's; the default is "web".
	name string
	// spec holds the fields besides the chart, in flow style.
	spec string
	// data is that of both the ConfigMap and the Secret "v".
	data string
	// chart holds files besides showRelease.
	chart map[string]string
	// fluxError is part of the controller's refusal. slipway must then print
	// ourError and fail, or print ourWarning and go on.
	fluxError, ourError, ourWarning string
}

const showRelease = `apiVersion: v1
kind: ConfigMap
metadata: {name: release}
data:
  release: {{ toJson .Release | quote }}
  values: {{ toJson .Values | quote }}
  printed: {{ print .Values | quote }}
`

const releaseWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: old, tier: "1"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}, {name: proxy, image: proxy}, {name: log, image: "log:1"}]}
`

func hookTemplate(name, events string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {helm.sh/hook: %q}}, data: {a: b}}\n", name, events)
}

func crdFile(group string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s.example.org, labels: {own: label}}
spec:
  group: %[1]s.example.org
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group)
}

func oneTemplate(text string) map[string]string { return map[string]string{"templates/a.yaml": text} }

func valuesCases() map[string]releaseCase {
	defaults := map[string]string{"values.yaml": "{a: default, b: default, gone: 1, db: {host: default, port: 1}, list: [1, 2]}"}
	at := func(key, path string) string {
		return fmt.Sprintf("{kind: Secret, name: v, valuesKey: %s, targetPath: '%s'}", key, path)
	}
	literal := func(key, path string) string { return strings.Replace(at(key, path), "{", "{literal: true, ", 1) }
	from := func(refs ...string) string { return "valuesFrom: [" + strings.Join(refs, ", ") + "]" }
	const whole = "{kind: ConfigMap, name: v}"
	return map[string]releaseCase{
		"values": {chart: defaults, spec: `values: {a: inline, gone: null, new: null, db: {port: 5432}, list: [3], big: 12345678, half: 0.5, word: "no"}`},
		"values-order": {
			chart: defaults, data: `values.yaml: "{a: first, b: first, c: first, db: {user: first}}", more: "{b: second, db: {port: null}, flag: no, mode: 0644}"`,
			spec: "values: {a: inline}, " + from(whole, "{kind: Secret, name: v, valuesKey: more}"),
		},
		"two-documents":   {data: `values.yaml: "a: 1\n---\na: 2\nb: 2\n"`, spec: from(whole), ourWarning: "only the first YAML document"},
		"first-is-empty":  {data: `values.yaml: "---\n# none\n---\na: 2\n"`, spec: from(whole), ourWarning: "only the first YAML document"},
		"second-is-wrong": {data: `values.yaml: "a: 1\n---\n[unclosed\n"`, spec: from(whole)},
		"values-text": {
			data: `values.yaml: "\ufeffa: |\r\n  x\r\nb: 1\r\nb: 2\r\nc: &c {d: 1}\r\ne: {<<: *c}\r\n", empty: ""`,
			spec: from(whole, "{kind: ConfigMap, name: v, valuesKey: empty}"),
		},
		"values-list": {data: `values.yaml: "[a]"`, spec: from(whole), fluxError: "cannot unmarshal array", ourError: "values must be a map"},
		"optional": {
			data: `values.yaml: "a: 1"`,
			spec: from("{kind: Secret, name: absent, optional: true}", "{kind: ConfigMap, name: v, valuesKey: absent, targetPath: b, optional: true}", whole),
		},
		"no-object": {spec: from("{kind: Secret, name: absent}"), fluxError: "not found", ourError: "is not among the rendered objects"},
		"no-key":    {data: "other: a", spec: from(whole), fluxError: "key not found", ourError: "there is no such key"},
		"target-types": {
			chart: defaults,
			data:  `int: "12", zero: "012", float: "1.5", flag: "true", nothing: "null", double: '"12"', single: "'true'", mixed: "\"'a'\"", list: "{a,2}", line: "a\n", two: "x,extra=y", escaped: 'a\,b', empty: ""`,
			spec: from(at("int", "db.port"), at("zero", "zero"), at("float", "float"), at("flag", "flag"), at("nothing", "gone"), at("double", "double"), at("single", "single"),
				at("mixed", "mixed"), at("list", "list"), at("line", "line"), at("two", "two"), at("escaped", `dotted\.key`), at("empty", "empty"), at("int", "items[1].n")),
		},
		"target-order": {
			data: `path: path, values.yaml: "{shared: {b: later}, after: later}"`,
			spec: "values: {top: inline, db: {user: inline}, list: [inline], shared: {a: inline}}, " +
				from(at("path", "top"), at("path", "db.user"), at("path", "list[0]"), at("path", "after"), whole, at("path", "shared.a")),
		},
		"target-literal": {
			data: `text: "{\"a\": [1, 2], \"b\": \"c\\d=e\"}\n", int: "1", quoted: "'a'", empty: ""`,
			spec: from(literal("text", `a\.b.c`), literal("int", "list[0]"), literal("quoted", "quoted"), literal("empty", "empty")),
		},
		"target-comma":   {data: `a: "x,y"`, spec: from(at("a", "a")), fluxError: "has no value", ourError: "add literal: true"},
		"target-invalid": {data: "a: x", spec: from(at("a", "a=1,b")), fluxError: "targetPath", ourError: "targetPath"},
		"schema": {
			chart: map[string]string{"values.schema.json": `{"required": ["a"]}`}, fluxError: "missing property 'a'", ourError: "missing property 'a'",
		},
		"no-schema": {chart: map[string]string{"values.schema.json": `{"required": ["a"]}`}, spec: "install: {disableSchemaValidation: true}"},
	}
}

func releaseCases() map[string]releaseCase {
	const (
		noWait    = "install: {disableWait: true}, "
		patchAll  = `postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/data/patched", "value": "yes"}]'}]}}]`
		common    = "commonMetadata: {labels: {team: new, helm.toolkit.fluxcd.io/name: mine}, annotations: {note: 'true'}}"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	)
	hooks := oneTemplate(hookTemplate("before", "pre-install,pre-upgrade") + hookTemplate("after", "post-install") + hookTemplate("check", "test") + hookTemplate("back", "pre-rollback"))
	scopes := oneTemplate("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: '{{ .Release.Name }}'}}\n---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}', namespace: kube-public}}")
	words := oneTemplate(configMap + "  labels: {enabled: yes}\ndata:\n  a: on\n  b: No\n  y: z\n  day: 2026-01-02\n")
	return map[string]releaseCase{
		"release-name":     {spec: "releaseName: chosen, targetNamespace: default", chart: scopes},
		"target-namespace": {spec: "targetNamespace: shop, install: {createNamespace: true}", chart: scopes},
		"name-of-53":       {name: strings.Repeat("a", 53)},
		"name-of-54":       {name: strings.Repeat("a", 54)},
		"long-with-target": {name: "a-release-with-a-rather-long-name", spec: "targetNamespace: a-namespace-with-a-long-name, install: {createNamespace: true}"},

		"common-metadata": {spec: noWait + common, chart: oneTemplate(releaseWorkload)},
		"patches": {chart: oneTemplate(releaseWorkload), spec: noWait + common + `, postRenderers: [
			{kustomize: {patches: [
				{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: 2}}, spec: {template: {spec: {containers: [{name: log, $patch: delete}]}}}}'},
				{target: {labelSelector: team=old}, patch: '[{"op": "add", "path": "/metadata/annotations/first", "value": "1"}]'},
				{target: {labelSelector: team=new}, patch: '[{"op": "remove", "path": "/absent"}]'}]}},
			{},
			{kustomize: {patches: [{target: {annotationSelector: first=1}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]'}]}}]`},
		"patch-quoting": {
			chart: oneTemplate(configMap + "data:\n  quoted: \"word\"\n"),
			spec:  `postRenderers: [{kustomize: {patches: [{patch: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  quoted: 5\n"}]}}]`,
		},
		"patch-repairs": {
			chart: oneTemplate(configMap + "  labels: {floor: 7}\n"),
			spec:  `postRenderers: [{kustomize: {patches: [{target: {name: a}, patch: '[{"op": "replace", "path": "/metadata/labels/floor", "value": "7"}]'}]}}]`,
		},
		"patch-no-target": {
			spec:      `postRenderers: [{kustomize: {patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: absent}}'}]}}]`,
			fluxError: "no resource matches", ourError: "no resource matches",
		},
		"images": {chart: oneTemplate(releaseWorkload), spec: noWait + `postRenderers: [{kustomize: {images: [
			{name: web, newName: mirror/web}, {name: web, newTag: "2"}, {name: proxy, newTag: "3", digest: "sha256:abc"}, {name: log, newName: tail}, {name: tail, newTag: "4"}]}}]`},

		"yaml-words":         {chart: words},
		"yaml-words-patched": {chart: words, spec: patchAll},
		"text-ends": {chart: map[string]string{
			"templates/a.yaml": configMap + "data:\n  a: |\n    no newline",
			"templates/b.yaml": "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: b}\r\ndata:\r\n  a: |\r\n    one\r\n\r\n    two\r\n",
			"templates/z.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: z}\ndata:\n  a: |\n    spaces  \n",
		}},
		"empty-metadata": {chart: oneTemplate(configMap + "  labels:\n  annotations:\ndata:\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b, annotations: {}}}")},
		"anchors":        {chart: oneTemplate(configMap + "  labels: &all {a: b}\ndata: {<<: *all, c: d}\n")},
		"list":           {chart: oneTemplate("apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: on}}\n"), spec: patchAll},
		"repeated-key":   {chart: oneTemplate(configMap + "data: {a: b, a: c}\n"), fluxError: "already defined", ourWarning: "Flux refuses ConfigMap"},
		"repeated-object": {
			chart: oneTemplate(configMap + "---\n" + configMap + "data: {a: b}\n"), fluxError: "already registered id", ourWarning: "the last one wins",
		},

		"crds": {spec: common, chart: map[string]string{
			"crds/a.yaml":      crdFile("crds") + "---\n" + testenv.ConfigMap("no-crd"),
			"templates/a.yaml": "{apiVersion: crds.example.org/v1, kind: Widget, metadata: {name: a}, spec: {mode: 0644, flag: off, big: 1e3}}",
		}},
		"crds-skipped":  {spec: "install: {crds: Skip}", chart: map[string]string{"crds/a.yaml": crdFile("skipped")}},
		"crds-replaced": {spec: "install: {crds: CreateReplace}", chart: map[string]string{"crds/a.yaml": crdFile("replaced")}},
		"crds-of-subcharts": {spec: "values: {unused: {enabled: false}}", chart: map[string]string{
			"Chart.yaml":                "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: used, version: 1.0.0}, {name: unused, version: 1.0.0, condition: unused.enabled}]}",
			"charts/used/Chart.yaml":    "{apiVersion: v2, name: used, version: 1.0.0}",
			"charts/used/crds/a.yaml":   crdFile("used"),
			"charts/unused/Chart.yaml":  "{apiVersion: v2, name: unused, version: 1.0.0}",
			"charts/unused/crds/a.yaml": crdFile("unused"),
		}},

		"hooks":          {chart: hooks, spec: common + ", " + patchAll},
		"hooks-nohooks":  {chart: hooks, spec: "postRenderStrategy: nohooks, " + common + ", " + patchAll},
		"hooks-separate": {chart: hooks, spec: "postRenderStrategy: separate, " + common + ", " + patchAll},
		"hooks-disabled": {chart: hooks, spec: "install: {disableHooks: true}, upgrade: {disableHooks: true}"},
		"tests":          {chart: hooks, spec: "test: {enable: true}"},
		"patched-hooks": {chart: hooks, spec: `postRenderers: [{kustomize: {patches: [
			{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: check, annotations: {helm.sh/hook: post-install}}}'},
			{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: after, annotations: {helm.sh/hook: test}}}'}]}}]`},
	}
}

func TestHelmReleasesMatchController(t *testing.T) {
	if os.Getenv(helmControllerPeer.Variable) != "" && !inOwnNetwork(t) {
		return
	}
	record := helmControllerPeer.Record(t)
	var controller helmController
	if record.Path != "" {
		controller = startHelmController(t, record.Path)
	}
	cases := releaseCases()
	maps.Copy(cases, valuesCases())
	for _, namespace := range slices.Sorted(maps.Keys(cases)) {
		t.Run(namespace, func(t *testing.T) {
			c := cases[namespace]
			name := cmp.Or(c.name, "web")
			release := fmt.Sprintf(`---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: %s},
  spec: {interval: 1h, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}, %s}}
`, name, namespace, strings.ReplaceAll(c.spec, "\t", " "))
			data := fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: v, namespace: %[1]s}, data: {%[2]s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: v, namespace: %[1]s}, stringData: {%[2]s}}
`, namespace, c.data)
			chart := map[string]string{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}", "templates/release.yaml": showRelease}
			maps.Copy(chart, c.chart)
			want, refusal := record.Answer(t, fmt.Sprint(data, release, chart), func() (string, error) {
				return controller.install(t, namespace, name, data+release, remote.Chart("demo", "1.0.0", chart))
			})

			root := testenv.Write(t, t.TempDir(), map[string]string{
				"app/release.yaml": release, "data.yaml": data, "app/slipway.yaml": "{generator: flux, flux: {objects: [../data.yaml]}}",
			})
			testenv.Write(t, root+"/chart", chart)
			c.compare(t, testenv.Run(t, root, testenv.Isolated(t), testenv.Binary(t), "generate", "app", "--repo-root", root), want, refusal)
		})
	}
}

func (c releaseCase) compare(t *testing.T, got testenv.Outcome, want string, refusal error) {
	t.Helper()
	if c.fluxError != "" {
		wantError(t, refusal, c.fluxError)
	} else if refusal != nil {
		t.Fatalf("the controller refuses it: %v", refusal)
	}
	message := cmp.Or(c.ourError, c.ourWarning)
	if (got.Status != 0) != (c.ourError != "") || !strings.Contains(got.Stderr, message) || message == "" && got.Stderr != "" {
		t.Fatalf("exit status %d and %q, want %q", got.Status, got.Stderr, message)
	}
	if refusal != nil {
		return
	}
	var ours string
	for _, o := range parseManifests(t, got.Stdout) {
		if o.Kind() == "CustomResourceDefinition" || o.Kind() == "Namespace" {
			o.Data = nameAndLabels(o)
		}
		ours += document(o.Data)
	}
	wantSame(t, parseObjects(t, ours), parseObjects(t, want))
}
