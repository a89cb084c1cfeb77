package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// These tests ask a real repo-server for each app twice: with the real plugin as its
// sidecar, and then with slipway and the ready file in its place.

// asShipped returns a PATH with Helm 3 for helm, as in each plugin's image, and these programs by name.
func asShipped(t *testing.T, programs map[string]string) string {
	testenv.Need(t, "helm3")
	dir := t.TempDir()
	programs["helm"], _ = exec.LookPath("helm3")
	for name, target := range programs {
		testenv.Must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	return pathWith(dir)
}

// swapped returns the two repo-servers. The sidecars of both get env.
func swapped(t *testing.T, configs []string, shipped, readyFile string, env ...string) (before, after *repoServer) {
	before, after = startRepoServer(t, nil), startRepoServer(t, nil)
	for _, config := range configs {
		startStockServer(t, before, config, slices.Concat(env, []string{shipped})...)
	}
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {'*': {hosts: [127.0.0.1]}}"}) + "/policy.yaml"
	serveFlags(t, after, "slipway", []string{"--plugins", deployed("plugins/" + readyFile)}, append(env, "SLIPWAY_POLICY="+policy)...)
	return before, after
}

// wantSameAfterSwap also checks the one value on which Helm 3 and 4 differ, and returns the objects.
func wantSameAfterSwap(t *testing.T, before, after *repoServer, a app, configMap string) objects {
	t.Helper()
	got := after.mustRender(t, a)
	wantSame(t, got, before.mustRender(t, a))
	if configMap != "" {
		wantLeaf(t, got, "ConfigMap/"+configMap, ".data.security", `"{\"fsGroup\":1}"`)
	}
	return got
}

func TestSwapLovely(t *testing.T) {
	lovely := testenv.FromEnv(t, "LOVELY_BIN", "the argocd-lovely-plugin program")
	config := fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: lovely}, spec: {generate: {command: [%q]}}}", lovely)
	before, after := swapped(t, []string{config}, asShipped(t, map[string]string{}), "lovely.yaml", "ARGOCD_ENV_LOVELY_KUSTOMIZE_MERGE=namePrefix: eu-")
	repo := newRepo(t, withNullChart(map[string]string{"app/kustomization.yaml": "resources: []"}, "app"))
	source := sourcePlugin.of(pluginName.text("lovely"), pluginEnv.pairs(map[string]string{"LOVELY_HELM_NAME": "own"}))
	wantSameAfterSwap(t, before, after, app{repo: repo, path: "app", source: source}, "eu-own")
}

func TestSwapHelmfile(t *testing.T) {
	testenv.Need(t, "helmfile")
	checkout := testenv.FromEnv(t, "ARGOCD_HELMFILE_DIR", "a checkout of argo-cd-helmfile")
	shipped := asShipped(t, map[string]string{
		"argo-cd-helmfile.sh": checkout + "/src/argo-cd-helmfile.sh",
		"helmfile":            testenv.FromEnv(t, "ARGOCD_HELMFILE_BIN", "the release of helmfile that argo-cd-helmfile ships"),
	})
	before, after := swapped(t, []string{readFile(t, checkout+"/plugin.yaml")}, shipped, "helmfile.yaml", "HELM_HOME="+t.TempDir())
	remoteRelease := fmt.Sprintf("repositories: [{name: ours, url: %q}]\nreleases:\n- {name: remote, chart: ours/probe}\n", probeRepository(t, remote.Options{}).URL)
	repo := newRepo(t, withNullChart(map[string]string{
		"app/helmfile.yaml": remoteRelease + `- {name: '{{ env "ARGOCD_APP_NAME" }}', chart: ../chart, values: [sub: {word: '{{ env "WORD" | default "unset" }}'}]}`,
		"inline/README":     "The Application holds the helmfile.",
	}, "chart"))
	got := wantSameAfterSwap(t, before, after, app{repo: repo, path: "app"}, appName)
	wantLeaf(t, got, "ConfigMap/"+appName, ".data.word", `"unset"`)
	source := sourcePlugin.of(pluginName.text("helmfile"), pluginEnv.pairs(map[string]string{"WORD": "given"}))
	wantSameAfterSwap(t, before, after, app{repo: repo, path: "app", source: source}, appName)
	source = sourcePlugin.of(pluginEnv.pairs(map[string]string{"HELMFILE_HELMFILE": `releases: [{name: '{{ env "ARGOCD_APP_NAME" }}', chart: ../../chart}]`}))
	wantSameAfterSwap(t, before, after, app{repo: repo, path: "inline", source: source}, appName)
}

func TestSwapVaultPlugin(t *testing.T) {
	program := testenv.FromEnv(t, "AVP_BIN", "the argocd-vault-plugin program")
	manifests := testenv.FromEnv(t, "AVP_MANIFESTS", "the manifests directory of argocd-vault-plugin")
	env := startVault(t)
	testenv.Output(t, "", env, "vault", "kv", "put", "secret/db", "word=tangerine")
	configs := decode[struct{ Data map[string]string }](t, readFile(t, manifests+"/cmp-sidecar/cmp-plugin.yaml")).Data
	before, after := swapped(t, slices.Collect(maps.Values(configs)), asShipped(t, map[string]string{"argocd-vault-plugin": program}), "argocd-vault-plugin.yaml",
		append(env, pathWith(filepath.Dir(program)), "AVP_TYPE=vault", "ARGOCD_ENV_AVP_AUTH_TYPE=token")...)
	const placeholder = "<path:secret/data/db#word>"
	held := testenv.ConfigMap(appName) + "data: {word: '" + placeholder + "'}"
	repo := newRepo(t, withNullChart(map[string]string{
		"plain/a.yaml": held, "base/a.yaml": held, "base/kustomization.yaml": "resources: [a.yaml]", "overlay/kustomization.yaml": "resources: [../base]",
	}, "chart"))
	arguments := sourcePlugin.of(pluginEnv.pairs(map[string]string{"HELM_ARGS": "--set-string sub.word=" + placeholder}))
	for _, got := range []objects{
		wantSameAfterSwap(t, before, after, app{repo: repo, path: "plain"}, ""),
		wantSameAfterSwap(t, before, after, app{repo: repo, path: "overlay"}, ""),
		wantSameAfterSwap(t, before, after, app{repo: repo, path: "chart", source: arguments}, appName),
	} {
		wantLeaf(t, got, "ConfigMap/"+appName, ".data.word", `"tangerine"`)
	}
}
