package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// dryRun renders an Application with these fields in its spec.
func dryRun(t testing.TB, repo, fields string) (objects, error) {
	t.Helper()
	file := testenv.Write(t, t.TempDir(), map[string]string{"app.yaml": fmt.Sprintf(
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {destination: {namespace: %s}, %s}}", appName, appNamespace, fields)})
	return renderWith(t, repo, testenv.Isolated(t), testenv.Binary(t), "generate", "--app", file+"/app.yaml", "--kube-version", kubeVersion, "--api-versions", clusterAPI)
}

// compareDryRun holds a dry run of an app to the repo-server's objects, or to its refusal.
func compareDryRun(t *testing.T, argo argocd, a app, expect refusal) objects {
	t.Helper()
	want, wantErr := argo.manifests(t, a)
	got, err := dryRun(t, a.repo, fmt.Sprintf("source: {repoURL: %q, path: %q, targetRevision: HEAD}", a.url(), a.path))
	expect.check(t, err, wantErr)
	wantSame(t, got, want)
	return got
}

// Each case gives its source's fields in an override file, which both sides read.
func TestDryRunMatchesTheRepoServer(t *testing.T) {
	type files = map[string]string
	const source = ".argocd-source.yaml"
	cm := testenv.ConfigMap
	chart := func(more files) files {
		all := files{"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "values.yaml": "a: default", "v.yaml": "b: file", "text": "some text",
			"templates/a.yaml": cm("{{ .Release.Name }}") + "data: {values: {{ toJson .Values | quote }}, in: {{ .Release.Namespace }}, on: {{ .Capabilities.KubeVersion }} }"}
		maps.Copy(all, more)
		return all
	}
	cases := map[string]files{
		"directory":        {"a.yaml": cm("a"), "values.yaml": "a: b", "list.yaml": "- a\n---\n- b", "sub/b.yaml": cm("b"), "slipway.yaml": "directory: {recurse: true}", "Makefile": "", "configure.ac": ""},
		"recurse":          {source: "directory: {recurse: true, exclude: '*c.yaml'}", "a.yaml": cm("a"), "sub/b.json": `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"b"}}`, "sub/c.yaml": cm("c")},
		"empty":            {"README": ""},
		"refused-json":     {"a.json": "[]"},
		"refused-document": {"a.yaml": cm("a") + "---\nstray"},
		"refused-number":   {"a.yaml": cm("a") + "  annotations: {a: 1}"},
		"refused-two":      {source: "{helm: {}, kustomize: {}}", "a.yaml": cm("a")},
		"refused-override": {source: "# nothing", "a.yaml": cm("a")},
		"refused-map":      {"a.jsonnet": "{a: {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}}}"},
		"refused-vendor":   {"a.jsonnet": "import 'x.libsonnet'", "vendor/x.libsonnet": "[]"},
		"jsonnet": {
			source:      "directory: {jsonnet: {libs: [jsonnet/lib], extVars: [{name: a, value: '$ARGOCD_APP_NAME-$unknown'}, {name: b, value: '1 + 1', code: true}], tlas: [{name: c, value: d}]}}",
			"a.jsonnet": "function(c) [(import 'x.libsonnet') {data: {a: std.extVar('a'), b: '' + std.extVar('b'), c: c}}]", "lib/x.libsonnet": "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'a'}}",
		},
		"chart": chart(nil),
		"helm": chart(files{source: `helm: {releaseName: r, namespace: own, kubeVersion: 1.30.1, valueFiles: [v.yaml, absent.yaml], ignoreMissingValueFiles: true, values: "c: hidden", valuesObject: {d: [1, "no"]},
  parameters: [{name: e, value: "1,$$2$x"}, {name: f, value: "1", forceString: true}, {name: g, value: $ARGOCD_APP_SOURCE_PATH}], fileParameters: [{name: h, path: text}]}`}),
		"two-overrides": chart(files{source: "helm: {releaseName: r, parameters: [{name: e, value: '1', forceString: true}], valuesObject: {x: 1, z: 2}}",
			".argocd-source-" + appName + ".yaml": "{path: elsewhere, helm: {releaseName: null, parameters: [{name: f, value: '2'}], valuesObject: {x: null}}}"}),
		"kustomization-wins": chart(files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": cm("a")}),
		"kustomize": {
			source: `kustomize: {namePrefix: p-, nameSuffix: -s, namespace: own, images: ["registry.example/web:$ARGOCD_APP_REVISION_SHORT"], replicas: [{name: web, count: "5"}],
  commonLabels: {a: $ARGOCD_APP_NAME}, labelWithoutSelector: true, commonAnnotations: {b: $c}, components: [part, absent], ignoreMissingComponents: true,
  patches: [{target: {kind: Deployment}, patch: "- {op: add, path: /spec/paused, value: true}"}]}`,
			"kustomization.yaml": "resources: [d.yaml]", "d.yaml": readFile(t, example("kustomize/base/deployment.yaml")),
			"part/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {part: here}}",
		},
		"helm-charts": {
			"kustomization.yaml": "helmCharts: [{name: c, releaseName: r}]", "charts/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "charts/c/values.yaml": "{}",
			"charts/c/templates/a.yaml": cm("in-{{ .Release.Namespace }}"),
		},
		"local-dependencies": chart(files{
			"Chart.yaml":     "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: one, version: 1.0.0, repository: 'file://one'}]}",
			"one/Chart.yaml": "{apiVersion: v2, name: one, version: 1.0.0, dependencies: [{name: two, version: 1.0.0, repository: 'file://../two'}]}", "one/templates/a.yaml": cm("one"),
			"two/Chart.yaml": "{apiVersion: v2, name: two, version: 1.0.0}", "two/templates/a.yaml": cm("two"),
		}),
		"slipway": chart(files{source: `plugin: {name: slipway, env: [{name: helm.releaseName, value: "x-$ARGOCD_APP_NAME$unknown"}],
  parameters: [{name: helm.stringParameters, map: {a: "$ARGOCD_APP_REVISION $ARGOCD_APP_SOURCE_REPO_URL $ARGOCD_APP_SOURCE_TARGET_REVISION $ARGOCD_APP_PROJECT_NAME"}}]}`}),
	}
	refusals := map[string]refusal{
		"refused-json":     {"a.json: document 1 is a list", "cannot unmarshal array"},
		"refused-document": {"a.yaml: document 2 is a string", "cannot unmarshal string"},
		"refused-number":   {"metadata.annotations.a is a number", "contains non-string value"},
		"refused-two":      {"has both kustomize and helm", "multiple application sources defined"},
		"refused-override": {".argocd-source.yaml: must be a map", ".argocd-source.yaml: Invalid JSON Patch"},
		"refused-map":      {"has no kind", "Object 'Kind' is missing"},
		"refused-vendor":   {`cannot find import "x.libsonnet"`, `couldn't open import "x.libsonnet"`},
	}
	argo := recordedArgoCD(t)
	if argo.live != nil {
		startServe(t, argo.live, "slipway")
	}
	repoOf := func(t *testing.T, name string) string {
		repo := t.TempDir()
		testenv.Write(t, filepath.Join(repo, name), cases[name])
		return commit(t, repo)
	}
	for name := range cases {
		t.Run(name, func(t *testing.T) {
			a := app{repo: repoOf(t, name), path: name}
			expect, refused := refusals[name]
			if name == "helm-charts" {
				const kustomizeOptions field = 13
				a.request = kustomizeOptions.of(only.text("--enable-helm"))
			}
			if refused {
				const labelKey field = 4 // It makes the repo-server add its tracking annotation.
				a.request = labelKey.text("tracking")
			}
			got := compareDryRun(t, argo, a, expect)
			if (len(got) == 0) != (refused || name == "empty") {
				t.Errorf("both sides give %d objects", len(got))
			}
		})
	}

	t.Run("a chart with values from a ref", func(t *testing.T) {
		const multipleSources, refSources, refRepo, refRevision field = 22, 23, 1, 2
		repo, web := repoOf(t, "helm"), remote.Start(t, remote.Options{})
		db := chart(files{"Chart.yaml": "{apiVersion: v2, name: db, version: 1.2.0}", "own.yaml": "c: chart"})
		web.Publish("db", "1.2.0", remote.Chart("db", "1.2.0", db))
		helm := sourceHelm.of(helmValueFiles.text("/own.yaml", "$values/helm/v.yaml"))
		request := join(requestRevision.text("1.x"), multipleSources.on(),
			refSources.of(entryKey.text("$values"), entryValue.of(refRepo.of(only.text("file://"+repo)), refRevision.text("HEAD"))))
		want, err := argo.manifestsFor(t, fmt.Sprint(headOf(t, repo), db, string(helm)),
			app{repo: web.URL, request: request, source: join(sourceChart.text("db"), sourceRevision.text("1.x"), helm)})
		testenv.Must(t, err)
		got, err := dryRun(t, repo, fmt.Sprintf(`sources: [{repoURL: %q, chart: db, targetRevision: 1.x, helm: {valueFiles: [/own.yaml, $values/helm/v.yaml]}}, {repoURL: 'file://%s', ref: values}]`, web.URL, repo))
		testenv.Must(t, err)
		wantSame(t, got, want)
		wantLeaf(t, got, "ConfigMap/"+appName, ".data.values", strconv.Quote(`{"a":"default","b":"file","c":"chart"}`))
	})
}

func TestDryRunOfArgoCDsExampleApps(t *testing.T) {
	repo := commit(t, copyOf(t, testenv.FromEnv(t, "ARGOCD_EXAMPLE_APPS", "a checkout of argocd-example-apps")))
	s := startRepoServer(t, nil)
	entries, err := os.ReadDir(repo)
	testenv.Must(t, err)
	for _, e := range entries {
		// That one needs a chart from the internet.
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".") && e.Name() != "helm-dependency" {
			t.Run(e.Name(), func(t *testing.T) {
				want, wantErr := s.manifests(t, app{repo: repo, path: e.Name()})
				got, err := dryRun(t, repo, fmt.Sprintf("source: {repoURL: 'file://%s', path: %s}", repo, e.Name()))
				refusal{}.check(t, err, wantErr)
				wantSame(t, got, want)
			})
		}
	}
}
