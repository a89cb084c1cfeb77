package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
---
apiVersion: v1
kind: Secret
metadata: {name: stray, namespace: default, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}
stringData: {name: stray, server: "https://127.0.0.1:3", config: "{}"}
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
	"nested-values": {goTemplate, `{matrix: {generators: [{list: {elements: [{env: a}]}}, {matrix: {generators: [
		{git: {repoURL: REPO, revision: HEAD, directories: [{path: apps/two}], values: {team: "{{ .path.basename }}"}}}, {list: {elements: [{x: z}]}}]}}]}}`, "a", "{{.values.team}}"},
	"absent-value":  {goTemplate, `{clusters: {selector: {matchLabels: {env: prod}}, values: {a: b}}}`, "a", "<{{index .values `tier`}}>"},
	"values-object": {"", `{list: {elements: [{a: x}], template: {metadata: {}, spec: {project: "", destination: {}, source: {repoURL: REPO, helm: {valuesObject: {own: 1}}}}}}}`, "a", "-"},
	"patch": {goTemplate + ` templatePatch: "metadata: {annotations: {show: null}, finalizers: [more.example/x]}\nspec: {project: other, source: {helm: {valuesObject: {size: {{.size}} }}}, syncPolicy: {automated: {prune: {{.prune}} }}}",`,
		`{list: {elements: [{size: 2, prune: true}]}}`, "a", "-"},
}

// text returns the ApplicationSet, with REPO for its repository.
func (c appsetCase) text(name string) string {
	helm := ""
	if strings.HasPrefix(name, "values-object") {
		helm = "valuesObject: {main: {a: 2}}"
	}
	return fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s, namespace: argocd}, spec: {%s generators: [%s], template: {
  metadata: {name: "%[1]s-%[4]s", annotations: {show: %q}}, spec: {project: default, destination: {name: in-cluster, namespace: shop}, source: {repoURL: REPO, path: apps, helm: {%[6]s}}}}}}
`, name, c.options, c.generators, c.name, c.show, helm)
}

func TestApplicationSetsMatchTheController(t *testing.T) {
	if os.Getenv(argocdPeer.Variable) != "" && !inOwnNetwork(t) {
		return
	}
	record, cases := argocdPeer.Record(t), generatedSets()
	maps.Copy(cases, appsetCases)
	cases["values-object-patch"] = appsetCase{goTemplate + ` templatePatch: "spec: {source: {helm: {valuesObject: {more: 1}}}}",`, `{list: {elements: [{}]}}`, "a", "-"}
	cases["values-object-clash"] = appsetCase{goTemplate + ` templatePatch: "spec: {source: {helm: {valuesObject: {main: {b: 1}}}}}",`, `{list: {elements: [{}]}}`, "a", "-"}
	repo := newRepo(t, map[string]string{
		"apps/One_App/a": "", "apps/two/deep/a": "", "apps/skip/a": "", "apps/.hidden/a": "", "config/deep/b.json": `{"name": "b"}`, "config/skipped.json": `{"name": "skipped"}`,
		"config/a.json": `{"name": "a", "a": {"b": 1.10}, "l": [true], "none": null}`, "config/list.yaml": "- name: c\n- name: d\n",
	})
	url := "file://" + repo
	withRepo := strings.NewReplacer("REPO", "'"+url+"'").Replace
	var generated map[string]string
	if record.Path != "" {
		sets := clusterSecrets
		for name, c := range cases {
			sets += c.text(name)
		}
		generated = runSetController(t, withRepo(sets), len(cases))
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			input := clusterSecrets + c.text(name)
			answer, refusal := record.Answer(t, headOf(t, repo)+input, func() (string, error) {
				if reason, refused := strings.CutPrefix(generated[name], refusedMark); refused {
					return "", errors.New(reason)
				}
				return strings.ReplaceAll(generated[name], url, "REPO"), nil
			})
			want := parseObjects(t, strings.ReplaceAll(answer, "REPO", url))
			if _, written := appsetCases[name]; written && len(want) == 0 {
				t.Error("the controller gave no Application:", refusal)
			}
			file := testenv.Write(t, t.TempDir(), map[string]string{"f": withRepo(input)}) + "/f"
			got, err := renderWith(t, repo, testenv.Isolated(t), testenv.Binary(t), "generate", "--app", file)
			if (err == nil) != (refusal == nil) || err != nil && !sameSetError(err, refusal) {
				t.Fatalf("%s\nslipway's error: %v\nthe controller's: %v", c.text(name), err, refusal)
			}
			wantSame(t, got, want)
		})
	}
}

// setErrors pairs a part of each of the controller's errors with a part of slipway's.
var setErrors = map[string]string{
	"RFC 1123": "not a valid name", "were not unique": "mergeKeys", "found duplicate key": "different values", "unable to find api field": "valuesObject",
}

func sameSetError(ours, theirs error) bool {
	for part, want := range setErrors {
		if strings.Contains(theirs.Error(), part) {
			return strings.Contains(ours.Error(), want)
		}
	}
	return false
}

const refusedMark = "refused: "

// runSetController returns the Applications of each of n sets as lines of JSON,
// without the fields that the cluster adds, or else its error after refusedMark.
func runSetController(t *testing.T, manifests string, n int) map[string]string {
	crds, c := argocdManifests(t, "crds"), startCluster(t)
	for _, name := range []string{"application", "appproject", "applicationset"} {
		c.define(t, crds+"/"+name+"-crd.yaml")
	}
	c.kubectl(t, applying(t, argocdSettings+"---"+manifests)...)
	s := startRepoServer(t, nil)
	startProcess(t, "tcp", "127.0.0.1:8081", []string{"ARGOCD_BINARY_NAME=argocd-applicationset-controller", "KUBECONFIG=" + c.kubeconfig, "HOME=" + t.TempDir()},
		argocdBin(t), "--argocd-repo-server", strings.TrimPrefix(s.conn.Target(), "passthrough:///"), "--repo-server-plaintext", "--namespace", "argocd", "--loglevel", "warn")
	states := poll(t, "the controller", func() (string, bool) {
		states := c.kubectl(t, "get", "applicationsets", "-o", `jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="ErrorOccurred")]}{"\n"}{end}`)
		return states, strings.Count(states, `"status":`) == n
	})
	var list unstructured.UnstructuredList
	testenv.Must(t, list.UnmarshalJSON([]byte(c.kubectl(t, "get", "applications", "-o", "json"))))
	bySet := map[string]string{}
	for _, item := range list.Items {
		set := item.GetOwnerReferences()[0].Name
		unstructured.RemoveNestedField(item.Object, "status")
		for _, added := range []string{"uid", "generation", "creationTimestamp", "resourceVersion", "ownerReferences"} {
			unstructured.RemoveNestedField(item.Object, "metadata", added)
		}
		line, err := item.MarshalJSON()
		testenv.Must(t, err)
		bySet[set] += string(line)
	}
	for line := range strings.Lines(states) {
		var failed struct{ Status, Message string }
		set, condition, _ := strings.Cut(line, " ")
		testenv.Must(t, json.Unmarshal([]byte(condition), &failed))
		if failed.Status == "True" {
			bySet[set] = refusedMark + failed.Message
		}
	}
	return bySet
}
