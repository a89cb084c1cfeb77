package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

const clusterSecrets = `
apiVersion: v1
kind: Secret
metadata: {name: north, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}, annotations: {zone: a}}
stringData: {name: North_1, server: "https://127.0.0.1:1", project: default, config: "{}"}
---
apiVersion: v1
kind: Secret
metadata: {name: south, labels: {argocd.argoproj.io/secret-type: cluster, env: test}}
data: {name: c291dGg=, server: aHR0cHM6Ly8xMjcuMC4wLjE6Mg==, config: e30=}
`

// appsetCase generates Applications named by name, with show in an annotation.
type appsetCase struct{ options, generators, name, show string }

const goTemplate = "goTemplate: true,"

var appsetCases = map[string]appsetCase{
	"list":        {"", `{list: {elements: [{a: x, values: {b: z}}, {a: w}], elementsYaml: "[{a: v}]"}}`, "{{a}}", "{{ values.b }} {{absent}}"},
	"list-go":     {goTemplate, `{list: {elements: [{a: x, big: 1000000, m: {k: [1, b]}}]}}`, "{{.a}}", "{{.big}} {{.absent}} {{toYaml .m}} {{slugify 12 `A long.name_of many words`}} {{slugify 5 false `abc-defg`}} {{(fromYaml `k: v`).k | upper}}"},
	"directories": {"", `{git: {repoURL: REPO, revision: HEAD, directories: [{path: "*/*"}, {path: apps/skip, exclude: true}], values: {v: "of-{{path.basename}}"}}}`, "{{path[0]}}-{{path.basenameNormalized}}", "{{path}} {{path.basename}} {{values.v}}"},
	"dirs-go":     {goTemplate, `{git: {repoURL: REPO, revision: HEAD, directories: [{path: "apps/*"}], pathParamPrefix: p}}`, "{{.p.path.basenameNormalized}}", "{{toJson .}}"},
	"files":       {"", `{git: {repoURL: REPO, revision: HEAD, files: [{path: "config/*.json"}, {path: "config/list.yaml"}, {path: "*skipped*", exclude: true}]}}`, "{{name}}", "{{path}} {{path.filename}} {{a.b}} {{l.0}} {{none}}"},
	"files-go":    {goTemplate, `{git: {repoURL: REPO, revision: HEAD, files: [{path: config}], values: {v: "{{.name}}"}}}`, "{{.name}}", "{{toJson .}}"},
	"clusters":    {"", `{clusters: {values: {v: "{{name}}"}}}`, "{{nameNormalized}}", "{{server}} {{project}} {{metadata.labels.env}} {{metadata.annotations.zone}} {{values.v}}"},
	"clusters-go": {goTemplate, `{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}`, "{{.nameNormalized}}", "{{toJson .}} {{index .metadata.labels `absent`}}"},
	"flat":        {goTemplate, `{clusters: {flatList: true, selector: {matchLabels: {env: prod}}}}`, "all", "{{range .clusters}}{{.name}}{{end}}"},
	"matrix": {goTemplate + " goTemplateOptions: [missingkey=error],", `{matrix: {generators: [{list: {elements: [{env: prod, name: first}, {env: test, name: first}]}},
		{clusters: {selector: {matchLabels: {env: "{{.env}}"}}, values: {a: "{{.env}}", b: "{{.server}}"}}}]}}`, "{{.nameNormalized}}", "{{.name}} {{.values.a}} {{.values.b}}"},
	"matrix-git": {"", `{matrix: {generators: [{list: {elements: [{top: apps}]}}, {git: {repoURL: REPO, revision: HEAD, directories: [{path: "{{top}}/*"}]},
		selector: {matchExpressions: [{key: path.basename, operator: NotIn, values: [skip]}]}}]}}`, "{{path.basenameNormalized}}", "{{top}} {{path}}"},
	"merge": {goTemplate, `{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, m: {p: 1, q: 2}, e: full}, {k: b}]}},
		{matrix: {generators: [{list: {elements: [{k: a}, {k: c}]}}, {list: {elements: [{m: {q: 3}, e: ""}]}}]}}]}}`, "{{.k}}", "{{toJson .}}"},
	"own-template": {"syncPolicy: {preserveResourcesOnDeletion: true},", `{list: {elements: [{a: x}], template: {metadata: {labels: {"own-{{a}}": "{{a}}"}}, spec: {project: "", destination: {namespace: own}}}}},
		{list: {elements: [{a: z}, {a: dropped}]}, selector: {matchLabels: {a: z}}}`, "{{a}}", "-"},
	"patch": {goTemplate + ` templatePatch: "metadata: {annotations: {show: null}, finalizers: [more.example/x]}\nspec: {project: other, source: {helm: {valuesObject: {size: {{.size}} }}}, syncPolicy: {automated: {prune: {{.prune}} }}}",`,
		`{list: {elements: [{size: 2, prune: true}]}}`, "a", "-"},
}

func TestApplicationSetsMatchTheController(t *testing.T) {
	argocdBin(t)
	crds := argocdManifests(t, "crds")
	if !inOwnNetwork(t) {
		return
	}
	repo := newRepo(t, map[string]string{
		"apps/One_App/a": "", "apps/two/deep/a": "", "apps/skip/a": "", "apps/.hidden/a": "", "config/deep/b.json": `{"name": "b"}`, "config/skipped.json": `{"name": "skipped"}`,
		"config/a.json": `{"name": "a", "a": {"b": 1.10}, "l": [true], "none": null}`, "config/list.yaml": "- name: c\n- name: d\n",
	})
	sets := clusterSecrets
	for name, c := range appsetCases {
		sets += strings.ReplaceAll(fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s, namespace: argocd}, spec: {%s generators: [%s], template: {
  metadata: {name: "%[1]s-%[4]s", annotations: {show: %q}}, spec: {project: default, destination: {name: in-cluster, namespace: shop}, source: {repoURL: REPO, path: apps, helm: {}}}}}}
`, name, c.options, c.generators, c.name, c.show), "REPO", "'file://"+repo+"'")
	}
	got, err := renderWith(t, repo, testenv.Isolated(t), testenv.Binary(t), "generate", "--app", testenv.Write(t, t.TempDir(), map[string]string{"f": sets})+"/f")
	testenv.Must(t, err)

	c := startCluster(t)
	for _, name := range []string{"application", "appproject", "applicationset"} {
		c.define(t, crds+"/"+name+"-crd.yaml")
	}
	c.kubectl(t, applying(t, argocdSettings+"---"+sets)...)
	s := startRepoServer(t, nil)
	startProcess(t, "tcp", "127.0.0.1:8081", []string{"ARGOCD_BINARY_NAME=argocd-applicationset-controller", "KUBECONFIG=" + c.kubeconfig, "HOME=" + t.TempDir()},
		argocdBin(t), "--argocd-repo-server", strings.TrimPrefix(s.conn.Target(), "passthrough:///"), "--repo-server-plaintext", "--namespace", "argocd", "--loglevel", "warn")
	poll(t, "the controller", func() (string, bool) {
		states := c.kubectl(t, "get", "applicationsets", "-o", `jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="ResourcesUpToDate")]}{"\n"}{end}`)
		return states, strings.Count(states, `"status":"True"`) == len(appsetCases)
	})
	var list struct{ Items []json.RawMessage }
	testenv.Must(t, json.Unmarshal([]byte(c.kubectl(t, "get", "applications", "-o", "json")), &list))
	want := objects{}
	for _, item := range list.Items {
		want.add(t, item)
	}
	for _, fields := range want {
		maps.DeleteFunc(fields, func(path, _ string) bool {
			for _, added := range []string{".status", ".metadata.uid", ".metadata.generation", ".metadata.creationTimestamp", ".metadata.resourceVersion", ".metadata.ownerReferences"} {
				if strings.HasPrefix(path, added) {
					return true
				}
			}
			return false
		})
	}
	t.Logf("%d sets gave %d Applications", len(appsetCases), len(want))
	wantSame(t, got, want)
}
