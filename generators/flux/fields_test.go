package flux_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

const chartFile = "{apiVersion: v2, name: c, version: 1.0.0}"

func TestBetaFields(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"plain/a.yaml": testenv.ConfigMap("a"), "chart/Chart.yaml": chartFile, "chart/values.yaml": "name: default", "prod.yaml": "name: prod",
		"chart/templates/a.yaml": testenv.ConfigMap("{{ .Values.name }}"), "chart/crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}",
	})
	patches := func(name string) string {
		return fmt.Sprintf(`patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {merged: here}}],
  patchesJson6902: [{target: {kind: ConfigMap, name: %[1]s}, patch: [{op: add, path: /data/added, value: here}]}]`, name)
	}
	objects := parse(t, generate(t, root,
		object("kustomize.toolkit.fluxcd.io/v1beta1", "Kustomization", "k", thisRepository+"path: plain, "+patches("a"))+
			object("helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", "r", "chart: {spec: {"+thisRepository+"chart: chart, valuesFile: prod.yaml}}, "+
				"install: {crds: CreateReplace}, upgrade: {crds: CreateReplace}, postRenderers: [{kustomize: {"+patches("prod")+"}}]")))
	var got []string
	for _, o := range objects {
		got = append(got, o.Name()+":"+o.Text("data", "merged")+o.Text("data", "added"))
	}
	if want := "a:herehere crd: prod:herehere"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObjectsThatFluxWouldNotApply(t *testing.T) {
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"plain/a.yaml": testenv.ConfigMap("a"),
		"plain/b.yaml": testenv.ConfigMap("b") + "  labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}",
		"plain/c.yaml": testenv.ConfigMap("c") + "  annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}",
	})
	o := generate(t, root, kustomization("k", thisRepository+"path: plain"))
	if wantNames(t, o, "a"); !strings.Contains(o.Stderr, "ConfigMap/b") || !strings.Contains(o.Stderr, "ConfigMap/c") {
		t.Error("no warning names them:", o.Stderr)
	}
}

func TestSubmodules(t *testing.T) {
	s := remote.Start(t, remote.Options{})
	s.Commit("module.git", map[string]string{"b.yaml": testenv.ConfigMap("b")})
	s.Commit("apps.git", map[string]string{"a.yaml": testenv.ConfigMap("a")})
	s.Git("apps.git", "submodule", "add", s.URL+"/module.git", "module")
	s.Commit("apps.git", nil)
	app := func(recurse bool) string {
		return source("GitRepository", "g", fmt.Sprintf("url: %q, ref: {branch: main}, recurseSubmodules: %t", s.URL+"/apps.git", recurse)) +
			kustomization("k", "sourceRef: {kind: GitRepository, name: g}")
	}
	wantNames(t, generate(t, t.TempDir(), app(false)), "a")
	wantNames(t, generate(t, t.TempDir(), app(true)), "a", "b")
}

func TestEncryptedPatchesDataAndStandIns(t *testing.T) {
	example := filepath.Join(testenv.Root(), "testdata/examples/sops")
	key := "SOPS_AGE_KEY_FILE=" + filepath.Join(example, "example-key.txt")
	encrypted, err := os.ReadFile(filepath.Join(example, "database.yaml"))
	testenv.Must(t, err)
	root := testenv.Write(t, t.TempDir(), map[string]string{
		"patched/kustomization.yaml": "{resources: [a.yaml], patches: [path: patch.yaml]}", "patched/patch.yaml": string(encrypted),
		"patched/a.yaml":  "{apiVersion: v1, kind: Secret, metadata: {name: database}}",
		"embedded/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: e}, data: {a.yaml: " + base64.StdEncoding.EncodeToString(encrypted) + "}}",
		"user/a.yaml":     `{apiVersion: v1, kind: Secret, metadata: {name: u}, stringData: {copy: "${password}"}}`,
	})
	const decrypting = thisRepository + "decryption: {provider: sops}, path: "
	objects := parse(t, generate(t, root, kustomization("a", decrypting+"patched")+kustomization("b", decrypting+"embedded"), key))
	password := objects[0].Text("stringData", "password")
	file, _ := base64.StdEncoding.DecodeString(objects[1].Text("data", "a.yaml"))
	if password == "" || strings.Contains(password, "ENC[") || !strings.Contains(string(file), password) {
		t.Errorf("the patch gives %q, and the entry %q", password, file)
	}

	run := func(args ...string) testenv.Outcome {
		return testenv.Run(t, root, append(testenv.Isolated(t), key), append([]string{testenv.Binary(t), "generate", "app", "--repo-root", root}, args...)...)
	}
	testenv.Write(t, root, map[string]string{"app/flux.yaml": kustomization("u", thisRepository+"path: user, postBuild: {substituteFrom: [{kind: Secret, name: database}]}")})
	if got := parse(t, run("-p", "flux.objects=/patched/patch.yaml"))[0].Text("stringData", "copy"); got != password {
		t.Errorf("the stand-in gives %q", got)
	}
	wantError(t, run("-p", "flux.mode=delegate", "-p", "helm.repoURL=oci://registry.example", "-p", "helm.chart=c", "-p", "helm.chartVersion=1.0.0", "-p", "helm.valueFiles=/patched/patch.yaml"), "would stand in the clear")
}
