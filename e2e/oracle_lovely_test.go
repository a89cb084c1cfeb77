package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

var lovelyPeer = testenv.Peer{Name: "lovely", Variable: "LOVELY_BIN", Version: func(t testing.TB, path string) string {
	return regexp.MustCompile(`v\d+\.\d+\.\d+\S*`).FindString(regexp.MustCompile(`\tmod\t.*`).FindString(testenv.Output(t, "", nil, "go", "version", "-m", path)))
}}

// viaLovely renders dir with the real plugin and with slipway. Env holds what Argo CD would set for plugin.env.
func viaLovely(t *testing.T, record *testenv.Record, input, dir string, env ...string) (got, want objects, gotErr, wantErr error) {
	env = slices.Concat(helmHome(t), testenv.Isolated(t), []string{
		"ARGOCD_APP_NAME=" + appName, "ARGOCD_APP_NAMESPACE=" + appNamespace, "KUBE_VERSION=" + kubeVersion, "KUBE_API_VERSIONS=" + clusterAPI,
		"SLIPWAY_ALLOW_BUILD=*", "SLIPWAY_POLICY=" + testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {'*': {hosts: [127.0.0.1]}}"}) + "/policy.yaml",
	}, env)
	text, wantErr := record.Answer(t, input, func() (string, error) {
		o := testenv.Run(t, copyOf(t, dir), env, record.Path)
		if o.Status != 0 {
			return "", errors.New(temporaryPath.ReplaceAllString(o.Stderr[len("2006/01/02 15:04:05 "):], "TEMPORARY"))
		}
		return o.Stdout, nil
	})
	got, gotErr = renderWith(t, dir, env, testenv.Binary(t), "generate", "--repo-root", ".", "-p", "generator=lovely")
	return got, parseObjects(t, text), gotErr, wantErr
}

func TestLovelyOracle(t *testing.T) {
	testenv.Need(t, "bash", "helmfile")
	type files = map[string]string
	cm, record := testenv.ConfigMap, lovelyPeer.Record(t)
	chart := withChart(files{"more.yaml": "size: medium\nlist: [a]"}, ".", "")
	chained := withChart(files{"kustomization.yaml": "namePrefix: k-\nresources: [own.yaml]", "own.yaml": cm("own")}, ".", "")
	helmfile := withChart(files{"app/helmfile.yaml": "releases: [{name: a, chart: ../chart, values: [v.gotmpl]}]", "app/v.gotmpl": `size: {{ env "SIZE" | quote }}`,
		"app/kustomization.yml": "nameSuffix: -k"}, "chart", "")
	for _, c := range []struct {
		name  string
		files files
		env   []string
		refusal
	}{
		{name: "search", files: withChart(files{
			"a/one.yaml": cm("one"), "a/deep/two.yml": cm("two"), "a/.hidden.yaml": cm("hidden"), "a/.dot/three.yaml": cm("three"), "a/four.json": cm("json"),
			"b/c/kustomization.yaml": "resources: [five.yaml]", "b/c/five.yaml": cm("five"), "b/c/unlisted.yaml": cm("unlisted"), "README.md": "text",
		}, "d", "")},
		{name: "a file at the top", files: files{"a.yaml": cm("a"), "b/b.yaml": cm("b") + "---\n" + cm("a") + "data: {last: wins}"}},
		{name: "helm settings", files: chart, env: []string{
			"HELM_NAME=own", "HELM_NAMESPACE=other", "HELM_CRDS=false", "HELM_VALUES=more.yaml values.yaml", "HELM_MERGE=list: [b]\nadded: yes",
			"HELM_PATCH=[{op: add, path: /patched, value: 1}]", `HELM_TEMPLATE_PARAMS=--set quoted="a b" --no-hooks --kube-version 1.30.0`, "HELM_REPO_ADD_PARAMS=--insecure-skip-tls-verify",
		}},
		{name: "the chart's own values", files: chart, env: []string{"HELM_PATCH=[{op: remove, path: /size}]"}},
		{name: "helm then kustomize", files: chained, env: []string{"KUSTOMIZE_MERGE=namespace: merged", "KUSTOMIZE_PATCH=[{op: replace, path: /namePrefix, value: p-}]", "KUSTOMIZE_PARAMS=--reorder none"}},
		{name: "an edit reaches a later app", env: []string{"KUSTOMIZE_MERGE=nameSuffix: -m"},
			files: files{"a/kustomization.yaml": "resources: [a.yaml]", "a/a.yaml": cm("a"), "b/kustomization.yaml": "resources: [../a]"}},
		{name: "commands", files: chained, env: []string{"PREPROCESSORS=sed -i 's/small/a,b/' values.yaml, echo $ARGOCD_APP_NAME: 1 >> values.yaml", "PLUGINS=sed s/k-own/first/, sed s/first/second/"}},
		{name: "commands by directory", files: files{"a/a.txt": cm("a"), "b/c/b.txt": cm("b"), "d/ignored.yaml": cm("d")}, env: []string{
			`DETECTION_REGEX=\.txt$`, "PREPROCESSORS=mv *.txt x.yaml", "PLUGINS=sed 's/name: /name: all-/'", "PLUGINS_YAML=b/c: [\"sed 's/name: /name: own-/'\"]",
		}},
		{name: "helmfile then kustomize", files: helmfile, env: []string{
			`DETECTION_REGEX=helmfile\.yaml$`, "ENV_PROPAGATION=true", "HELMFILE_PATCH=[{op: replace, path: /releases/0/name, value: patched}]", `HELMFILE_TEMPLATE_PARAMS=--args "--kube-version 1.30.0"`,
		}},
		{name: "a chart and a helmfile", files: withChart(files{"helmfile.yaml": "releases: []"}, ".", ""), refusal: refusal{"both a helmfile and a chart", "should not both exist"}},
		{name: "a failed plugin", files: chart, env: []string{"PLUGINS=echo no >&2; exit 3"}, refusal: refusal{"exit status 3", "exit status 3"}},
		{name: "a bad patch", files: chart, env: []string{"HELM_PATCH=[{op: remove, path: /absent}]"}, refusal: refusal{"LOVELY_HELM_PATCH on values.yaml", "nonexistent key"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := []string{"ARGOCD_ENV_SIZE=propagated"}
			for _, entry := range c.env {
				env = append(env, "ARGOCD_ENV_LOVELY_"+entry)
			}
			got, want, gotErr, wantErr := viaLovely(t, record, fmt.Sprintf("%q %q", c.files, env), testenv.Write(t, t.TempDir(), c.files), env...)
			c.check(t, gotErr, wantErr)
			if gotErr == nil {
				wantSame(t, got, want)
			}
		})
	}
}

// TestLovelyCorpus renders the plugin's own test folders, with the settings in each one's env.txt.
func TestLovelyCorpus(t *testing.T) {
	dirs, err := filepath.Glob(testenv.FromEnv(t, "LOVELY_CORPUS", "the test directory of argocd-lovely-plugin") + "/*/expected.txt")
	testenv.Must(t, err)
	record, same, refused := lovelyPeer.Live(t), 0, 0
	for _, name := range dirs {
		t.Run(filepath.Base(filepath.Dir(name)), func(t *testing.T) {
			var vars map[string]string
			data, _ := os.ReadFile(filepath.Join(filepath.Dir(name), "env.txt")) // Many have none.
			testenv.Must(t, yaml.Unmarshal(data, &vars))
			env := []string{"ARGOCD_APP_NAME=test", "ARGOCD_APP_NAMESPACE=testnamespace"} // Their patches name these.
			for _, key := range slices.Backward(slices.Sorted(maps.Keys(vars))) {
				env = append(env, regexp.MustCompile(`^LOVELY_`).ReplaceAllString(key, "ARGOCD_ENV_$0")+"="+vars[key])
			}
			got, want, gotErr, wantErr := viaLovely(t, record, "", filepath.Dir(name), env...)
			if wantErr != nil {
				t.Skipf("the real plugin fails here: %.300v", wantErr)
			}
			if gotErr != nil {
				refused++
				t.Skipf("refused: %v", gotErr)
			}
			wantSame(t, got, want)
			same++
		})
	}
	t.Logf("%d give the same objects, and %d are refused", same, refused)
	if same < 9*max(refused, 1) {
		t.Error("more than one in ten is refused")
	}
}
