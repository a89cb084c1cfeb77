package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// revealing is a chart that shows all that it was given.
func revealing(name, version string) []byte {
	return remote.Chart(name, version, map[string]string{
		"values.yaml":   "size: 1\nlarge: 1000000\nnested: {a: default, b: default}\nlist: [x]\n",
		"crds/crd.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: " + name + "s.example.org}}\n",
		"templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}-{{ .Chart.Name }}") + `data:
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  cluster: {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "` + clusterAPI + `" }}
`,
	})
}

func TestUmbrellaChartsMatchHelm(t *testing.T) { eachHelm(t, compareUmbrellaCharts) }

func compareUmbrellaCharts(t *testing.T) {
	web, registry := remote.Start(t, remote.Options{}), remote.StartRegistry(t, false)
	for _, version := range []string{"1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0"} {
		web.Publish("db", version, revealing("db", version))
		registry.Publish("cache", version, revealing("cache", version))
	}
	testenv.Write(t, web.Dir, map[string]string{"values.yaml": "old: {size: 9}"})
	chart := fmt.Sprintf(`apiVersion: v2
name: umbrella
version: 1.0.0
dependencies:
- {name: db, version: ^1.0.0, repository: %[1]q, alias: old}
- {name: db, version: 2.0.0, repository: %[1]q, alias: new, import-values: [{child: nested, parent: imported}]}
- {name: db, version: 2.0.0, repository: %[1]q, alias: unused, condition: unused.enabled}
- {name: cache, version: "~1.2", repository: "oci://%[2]s/charts", tags: [fast]}
`, web.URL, registry.Host)
	dir := testenv.Write(t, t.TempDir(), map[string]string{"Chart.yaml": chart, "values.yaml": "unused: {enabled: false}\nglobal: {site: north}\nnew: {size: 2}"})
	built, home := copyOf(t, dir), helmHome(t)
	testenv.Output(t, built, home, "helm", "repo", "add", "test", web.URL)
	testenv.Output(t, built, home, "helm", "dependency", "build", "--plain-http")
	want, err := helmTemplate(t, built, "--values", web.URL+"/values.yaml")
	testenv.Must(t, err)
	same := func() {
		t.Helper()
		got, err := slipwayGenerate(t, dir, ".", "-p", "helm.valueFiles="+web.URL+"/values.yaml")
		testenv.Must(t, err)
		wantSame(t, got, want)
	}
	same()

	testenv.Write(t, dir, map[string]string{"Chart.lock": readFile(t, built+"/Chart.lock")})
	web.Publish("db", "1.9.0", revealing("db", "1.9.0"))
	same()
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("the checkout now holds %v", entries)
	}
	testenv.Write(t, dir, map[string]string{"Chart.yaml": strings.Replace(chart, "^1.0.0", "^1.1.0", 1)})
	_, err = slipwayGenerate(t, dir, ".")
	wantError(t, err, "Chart.lock: does not match the dependencies in Chart.yaml")
}

func TestRemoteKustomizationsMatchKustomize(t *testing.T) {
	testenv.Need(t, "helm", "kustomize")
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", revealing("db", "1.0.0"))
	web.Commit("team/module.git", map[string]string{"m.yaml": testenv.ConfigMap("from-submodule")})
	web.Commit("team/r.git", map[string]string{
		"base/kustomization.yaml": "resources: [a.yaml, ../other]", "base/a.yaml": testenv.ConfigMap("a"), ".gitattributes": "a.yaml export-ignore",
		"other/kustomization.yaml":  "configMapGenerator: [{name: b, literals: [k=v]}]",
		"part/kustomization.yaml":   "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {part: here}}",
		"linked/kustomization.yaml": "resources: [module/m.yaml]",
	})
	web.Git("team/r.git", "submodule", "add", web.URL+"/team/module.git", "linked/module")
	web.Git("team/r.git", "config", "--file", ".gitmodules", "submodule.linked/module.url", "../module.git")
	web.Commit("team/r.git", nil)
	testenv.Write(t, web.Dir, map[string]string{"team/files/c.yaml": testenv.ConfigMap("c"), "patch.yaml": testenv.ConfigMap("c") + "data: {patched: here}", "text": "a\r\nb"})
	entry := "{name: db, repo: URL, version: 1.0.0, "
	for name, files := range map[string]map[string]string{
		"bases and files": {"kustomization.yaml": `
resources: ["URL/team/r.git//base?ref=main", "URL/team/r/linked", URL/team/files/c.yaml]
components: [URL/team/r.git/part]
patches: [path: URL/patch.yaml]
configMapGenerator: [{name: d, files: [text=URL/text]}]
namePrefix: p-`},
		"values": {"v.yaml": "nested: {a: file}\nsize: 2", "more.yaml": "size: 3", "kustomization.yaml": "namespace: own\nhelmCharts:\n" +
			"- " + entry + "includeCRDs: true}\n" +
			"- " + entry + "releaseName: a, namespace: entry, valuesFile: v.yaml, valuesInline: {nested: {a: inline, b: null}, list: [z]}, additionalValuesFiles: [more.yaml]}\n" +
			"- " + entry + "releaseName: b, valuesFile: v.yaml, valuesMerge: merge, valuesInline: {nested: {a: inline, c: inline}}}\n" +
			"- " + entry + "releaseName: c, valuesFile: v.yaml, valuesMerge: replace, valuesInline: {large: 2000000}, kubeVersion: 1.20.0}\n"},
		"two overlays of a local chart": {
			"kustomization.yaml": "resources: [a, b]", "a/kustomization.yaml": "{resources: [../base], namespace: a, namePrefix: a-}", "b/kustomization.yaml": "{resources: [../base], namespace: b}",
			"base/kustomization.yaml": "{helmGlobals: {chartHome: own}, helmCharts: [{name: c, releaseName: r}]}", "base/own/c/values.yaml": "",
			"base/own/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "base/own/c/templates/a.yaml": testenv.ConfigMap("in-{{ .Release.Namespace }}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			for file, text := range files {
				files[file] = strings.ReplaceAll(text, "URL", web.URL)
			}
			dir := testenv.Write(t, t.TempDir(), files)
			got, err := slipwayGenerate(t, dir, ".")
			testenv.Must(t, err)
			if _, err := os.Stat(dir + "/charts"); err == nil {
				t.Error("a chart was written to the checkout")
			}
			want, err := renderWith(t, dir, helmHome(t), "kustomize", "build", "--enable-helm", "--helm-kube-version", kubeVersion, "--helm-api-versions", clusterAPI)
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
	// Unlike Kustomize alone, slipway knows the destination.
	got, err := slipwayGenerate(t, testenv.Write(t, t.TempDir(), map[string]string{"kustomization.yaml": "helmCharts: [{name: db, repo: " + web.URL + "}]"}), ".")
	testenv.Must(t, err)
	wantLeaf(t, got, "ConfigMap/release-name-db", ".data.namespace", `"`+appNamespace+`"`)
	wantLeaf(t, got, "ConfigMap/release-name-db", ".data.cluster", `"v`+kubeVersion+` true"`)
}

func TestTheUsersOwnLoginsAndOffline(t *testing.T) {
	testenv.Need(t, "helm")
	web, registry := remote.Start(t, remote.Options{Login: true}), remote.StartRegistry(t, true)
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	registry.Publish("cache", "1.0.0", remote.Chart("cache", "1.0.0", nil))
	web.Commit("r.git", map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": testenv.ConfigMap("a")})
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"slipway.yaml":            "sources: [{path: umbrella}, {path: base}, {helm: {repoURL: " + registry.Host + "/charts, chart: cache, chartVersion: 1.x, parameters: {suffix: -set}}}]",
		"umbrella/Chart.yaml":     `{apiVersion: v2, name: u, version: 1.0.0, dependencies: [{name: db, version: 1.x, repository: "@mine"}]}`,
		"base/kustomization.yaml": "resources: [" + web.URL + "/r.git]",
	})
	home := t.TempDir()
	env := append(append(testenv.Isolated(t), helmHome(t)...), "HOME="+home, "XDG_CONFIG_HOME="+home, "DOCKER_CONFIG="+home)
	generate := func(flags ...string) (objects, error) {
		return renderWith(t, dir, env, append([]string{testenv.Binary(t), "generate"}, flags...)...)
	}
	testenv.Output(t, dir, env, "helm", "repo", "add", "mine", web.URL, "--username", "user", "--password", remote.Password)
	testenv.Output(t, dir, env, "helm", "registry", "login", registry.Host, "--plain-http", "--username", "user", "--password", remote.Password)
	web.Requests()
	_, err := generate("--offline")
	wantError(t, err, "--offline forbids")
	if seen := web.Requests(); len(seen) > 0 {
		t.Errorf("--offline asked for %q", seen)
	}
	_, err = generate()
	wantError(t, err, "wants a login")

	testenv.Write(t, home, map[string]string{".gitconfig": "[credential]\nhelper = store", ".git-credentials": "http://user:" + remote.Password + "@" + web.Host() + "\n"})
	want := parseObjects(t, strings.Join([]string{testenv.ConfigMap("db-1.0.0"), testenv.ConfigMap("a"), testenv.ConfigMap("cache-1.0.0-set")}, "---\n"))
	for _, flags := range [][]string{nil, {"--offline", "--no-cache"}} {
		web.Requests()
		got, err := generate(flags...)
		testenv.Must(t, err)
		wantSame(t, got, want)
		if seen := web.Requests(); (len(seen) == 0) != (flags != nil) {
			t.Errorf("with %v, the server got %q", flags, seen)
		}
	}
}
