package e2e

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// probeChart shows all that a release gives it.
var probeChart = map[string]string{
	"values.yaml":         "size: small\n",
	"crds/a.yaml":         "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.test}}\n",
	"templates/hook.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n  annotations: {helm.sh/hook: post-install, mark: small}\n",
	"templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}") + `data:
  chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
`,
}

// withChart adds the files of probeChart at dir.
func withChart(files map[string]string, dir, more string) map[string]string {
	files = maps.Clone(files)
	files[path.Join(dir, "Chart.yaml")] = "apiVersion: v2\nname: local\nversion: 1.0.0\n" + more
	for name, text := range probeChart {
		files[path.Join(dir, name)] = text
	}
	return files
}

func probeRepository(t testing.TB, options remote.Options) *remote.Server {
	web := remote.Start(t, options)
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0-rc.1"} {
		web.Publish("probe", version, remote.Chart("probe", version, probeChart))
	}
	return web
}

// helmfileTemplate is the peer of slipwayGenerate for a helmfile. It works in a copy, which it changes.
func helmfileTemplate(t testing.TB, root, dir string, args ...string) (objects, error) {
	env := append(helmHome(t), "HELM_NAMESPACE="+appNamespace, "HELMFILE_CACHE_HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "HELMFILE_UPGRADE_NOTICE_DISABLED=true")
	capabilities := "--args=--kube-version=" + kubeVersion + " --api-versions=" + clusterAPI
	return renderWith(t, filepath.Join(copyOf(t, root), dir), env, append([]string{"helmfile", "template", capabilities}, args...)...)
}

type helmfileCase struct {
	name     string
	files    map[string]string
	settings []string
	args     []string
}

func helmfileCases(t *testing.T) []helmfileCase {
	web, locked := probeRepository(t, remote.Options{}), probeRepository(t, remote.Options{Login: true})
	repositories := "repositories: [{name: ours, url: '" + web.URL + "'}]\n"
	only := func(text string) map[string]string { return map[string]string{"helmfile.yaml": repositories + text} }
	environments := map[string]string{
		"helmfile.yaml.gotmpl": "bases: [base.yaml]\n---\n" + repositories + `releases:
- {name: a, chart: ours/probe, labels: {tier: web}, values: [values.yaml.gotmpl]}
- {name: b, chart: ours/probe, labels: {tier: db}, set: [{name: size, value: {{ .Values.size }}}]}
- {name: c, chart: ours/probe, installed: false}`,
		"base.yaml":          "environments: {default: {values: [{size: s, zone: z}]}, prod: {values: [{size: xl, zone: z}]}}",
		"values.yaml.gotmpl": "state: {{ toJson .Values }}\nenvironment: {{ .Environment.Name }}", "state.yaml": "zone: file\nsize: file",
	}
	dependency := "dependencies: [{name: probe, version: 1.x, repository: '@ours'}]"
	stale := withChart(only("releases: [{name: a, chart: ./chart, values: [{probe: {size: sub}}]}]"), "chart", dependency)
	stale["chart/charts/probe-1.0.0.tgz"] = string(remote.Chart("probe", "1.0.0", probeChart))
	stale["chart/templates/a.yaml"] = testenv.ConfigMap("parent")
	return []helmfileCase{
		{name: "versions", files: only(`releases:
- {name: newest, chart: ours/probe}
- {name: exact, chart: ours/probe, version: 1.0.0, namespace: other}
- {name: range, chart: ours/probe, version: ~1.0}
- {name: devel, chart: ours/probe, devel: true}`)},
		{name: "environments", files: environments},
		{name: "settings", files: environments,
			settings: []string{"environment=prod", "selectors=tier=web", "stateValuesFiles=state.yaml", "stateValues=zone=inline", "namespace=one", "includeCrds=true"},
			args:     []string{"-e", "prod", "-l", "tier=web", "--state-values-file", "state.yaml", "--state-values-set", "zone=inline", "-n", "one", "--include-crds"}},
		{name: "directory", files: map[string]string{
			"helmfile.d/1.yaml": repositories + "releases: [{name: a, chart: ours/probe}]", "helmfile.d/2.yaml": repositories + "releases: [{name: b, chart: ours/probe}]",
		}},
		{name: "nested", files: map[string]string{"helmfile.yaml": "helmfiles: [more/b.yaml]", "more/b.yaml": repositories + "releases: [{name: b, chart: ours/probe}]"}},
		{name: "another file", files: map[string]string{"other.yaml": repositories + "releases: [{name: a, chart: ours/probe}]"}, settings: []string{"file=other.yaml"}, args: []string{"-f", "other.yaml"}},
		{name: "a stale dependency", files: stale},
		{name: "patches", files: only(`kubeVersion: 1.33.2
releases:
- name: a
  chart: ours/probe
  version: 1.0.0
  strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {merged: "yes"}}]
  jsonPatches: [{target: {version: v1, kind: ConfigMap, name: a}, patch: [{op: remove, path: /data/values}]}]
  transformers: [{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {team: a}, fieldSpecs: [{path: metadata/labels, create: true}]}]`)},
		{name: "manifests and a kustomization", files: map[string]string{
			"helmfile.yaml": repositories + `kubeVersion: 1.33.2
releases:
- {name: a, chart: ./plain, dependencies: [{chart: ours/probe, version: 1.0.0}]}
- {name: b, chart: ./overlay, values: [{namePrefix: p-, nameSuffix: -s, namespace: k, images: [{name: web, newTag: "2"}]}]}`,
			"plain/a.yaml": testenv.ConfigMap("plain"), "overlay/kustomization.yaml": "resources: [pod.yaml]",
			"overlay/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: web}]}",
		}},
		{name: "its own login", files: map[string]string{"helmfile.yaml": "repositories: [{name: ours, url: '" + locked.URL + "', username: user, password: " + remote.Password + "}]\nreleases: [{name: a, chart: ours/probe}]"}},
		{name: "a hook", files: only("releases: [{name: a, chart: ours/probe, values: [made.yaml], hooks: [{events: [prepare], command: sh, args: [-c, 'echo size: made > made.yaml']}]}]")},
	}
}

func TestHelmfileOracle(t *testing.T) {
	testenv.Need(t, "helmfile", "kustomize")
	eachHelm(t, func(t *testing.T) {
		for _, c := range helmfileCases(t) {
			t.Run(c.name, func(t *testing.T) {
				root := testenv.Write(t, t.TempDir(), c.files)
				want, err := helmfileTemplate(t, root, ".", c.args...)
				testenv.Must(t, err)
				var flags []string
				for _, setting := range c.settings {
					flags = append(flags, "-p", "helmfile."+setting)
				}
				got, err := slipwayGenerate(t, root, ".", flags...)
				testenv.Must(t, err)
				wantSame(t, got, want)
			})
		}
	})
}

func TestHelmfileWithARegistryAndAPostRenderer(t *testing.T) {
	testenv.Need(t, "helmfile")
	registry := remote.StartRegistry(t, true)
	registry.Publish("probe", "1.0.0", remote.Chart("probe", "1.0.0", probeChart))
	root := testenv.Write(t, t.TempDir(), map[string]string{"helmfile.yaml": fmt.Sprintf(`repositories: [{name: ours, url: %s/charts, oci: true, username: user, password: %s}]
releases: [{name: a, chart: ours/probe, version: 1.0.0, postRenderer: sed, postRendererArgs: [s/small/large/]}]`, registry.Host, remote.Password)})
	got, err := slipwayGenerate(t, root, ".", "-p", "helm.version=v3")
	testenv.Must(t, err)
	wantLeaf(t, got, "ConfigMap/a", ".data.values", `"{\"size\":\"large\"}"`)
	wantLeaf(t, got, "Pod/a", ".metadata.annotations.mark", `"small"`)
	_, err = slipwayGenerate(t, root, ".")
	wantError(t, err, "--post-renderer needs helm.version: v3")
}

// The sandbox has no network, and the helmfile neither the login nor the key.
func TestHelmfileInTheSidecar(t *testing.T) {
	testenv.Need(t, "helmfile")
	web := probeRepository(t, remote.Options{Login: true})
	policy := testenv.Write(t, t.TempDir(), map[string]string{
		"policy.yaml": "projects: {default: {credentials: [login.yaml], ageKeys: [key.txt]}}", "key.txt": readFile(t, exampleKey()),
		"login.yaml": fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {url: %q, username: user, password: %s}}", web.URL, remote.Password),
	})
	s := sidecar.Start(t, "SLIPWAY_POLICY="+policy+"/policy.yaml")
	a := sidecar.Files(map[string]string{
		"app/secret.yaml": readFile(t, example("sops/database.yaml")),
		"app/helmfile.yaml.gotmpl": "repositories: [{name: ours, url: '" + web.URL + `'}]
releases: [{name: a, chart: ours/probe, secrets: [secret.yaml], values: [{seen: {{ exec "sh" (list "-c" "env; cat $HOME/.slipway-*/* || true") | quote }}}]}]`,
	})
	manifests, err := s.Generate(t.Context(), a)
	testenv.Must(t, err)
	if text := strings.Join(manifests, ""); !strings.Contains(text, "tangerine-42") || !strings.Contains(text, "ARGOCD_APP_NAME") || strings.Contains(text, remote.Password) {
		t.Errorf("got %s", text)
	}
	s.WantError(t, a.With("ARGOCD_APP_PROJECT_NAME", "other"), "ageKeys")
	plain := sidecar.Files(map[string]string{"app/helmfile.yaml": "repositories: [{name: ours, url: '" + web.URL + "'}]\nreleases: [{name: a, chart: ours/probe}]"})
	s.WantError(t, plain.With("ARGOCD_APP_PROJECT_NAME", "other"), "add it to the hosts")
	sidecar.Start(t, "SLIPWAY_ALLOW_BUILD=").WantError(t, plain, "SLIPWAY_ALLOW_BUILD")
}

// TestHelmfileCorpus compares each helmfile below some directories that the real tools render here.
func TestHelmfileCorpus(t *testing.T) {
	testenv.Need(t, "helmfile", "helm", "kustomize")
	for _, root := range filepath.SplitList(testenv.FromEnv(t, "HELMFILE_CORPUS", "directories with helmfiles")) {
		names, err := doublestar.Glob(os.DirFS(root), "**/{helmfile.yaml,helmfile.yaml.gotmpl,helmfile.d,input.yaml,input.yaml.gotmpl}")
		testenv.Must(t, err)
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				want, err := helmfileTemplate(t, root, path.Dir(name), "--file", path.Base(name))
				if err != nil || len(want) == 0 {
					t.Skipf("the real tools give nothing: %.200v", err)
				}
				got, err := slipwayGenerate(t, root, path.Dir(name), "--repo-root", root, "-p", "generator=helmfile", "-p", "helmfile.file="+path.Base(name))
				skipIfNameless(t, err, want)
				testenv.Must(t, err)
				wantSame(t, got, want)
			})
		}
	}
}

// BenchmarkHelmfile repeats a render of ten releases from a repository whose index has 5,000 entries.
func BenchmarkHelmfile(b *testing.B) {
	testenv.Need(b, "helmfile", "helm")
	web := probeRepository(b, remote.Options{})
	var index, releases strings.Builder
	for i := range 5000 {
		if i%50 == 0 {
			fmt.Fprintf(&index, "  other%d:\n", i/50)
		}
		fmt.Fprintf(&index, "  - apiVersion: v2\n    name: other%d\n    version: 1.0.%d\n    description: %s\n    digest: %064d\n    urls:\n    - a.tgz\n", i/50, i, strings.Repeat("words ", 60), i)
	}
	for i := range 10 {
		fmt.Fprintf(&releases, "- {name: r%d, chart: ours/probe, version: 1.1.0}\n", i)
	}
	testenv.Write(b, web.Dir, map[string]string{"index.yaml": readFile(b, web.Dir+"/index.yaml") + index.String()})
	dir := testenv.Write(b, b.TempDir(), map[string]string{"helmfile.yaml": "repositories: [{name: ours, url: '" + web.URL + "'}]\nreleases:\n" + releases.String()})
	env := slices.Concat(helmHome(b), testenv.Isolated(b), []string{"HELMFILE_UPGRADE_NOTICE_DISABLED=true"})
	var printed [2]string
	ms := medians(
		func(int) {
			printed[0] = testenv.Output(b, dir, env, "helmfile", "template", "--args=--kube-version="+kubeVersion)
		},
		func(int) {
			printed[1] = testenv.Output(b, dir, env, testenv.Binary(b), "generate", "--kube-version", kubeVersion)
		},
	)
	wantSame(b, parseObjects(b, printed[1]), parseObjects(b, printed[0]))
	report(b, map[string]float64{"peer-ms": ms[0], "ms": ms[1], "times-faster": ms[0] / ms[1]})
}
