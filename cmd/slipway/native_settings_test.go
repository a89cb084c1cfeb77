package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestManyInstallsOfArgoCD(t *testing.T) {
	// If each install doubled the build options, these would take terabytes.
	var installs strings.Builder
	for i := range 40 {
		const install = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: team-%d}, data: {%s}}\n"
		options := ""
		if i == 3 {
			options = "kustomize.buildOptions: --load-restrictor LoadRestrictionsNone"
		}
		fmt.Fprintf(&installs, install, i, options)
	}
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web"), "installs.yaml": installs.String(),
		"web/kustomization.yaml": "resources: [../outside.yaml]", "outside.yaml": cm("outside"),
	})
	f.generates("outside", "--argocd-config", "installs.yaml")
}

func TestKustomizeVersionsOfTheOperator(t *testing.T) {
	const operator = `apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: argocd, namespace: argocd}
spec: {kustomizeVersions: [{version: v4.5.7, path: /tools/kustomize}]}`
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, kustomize: {version: v4.5.7}"), "argocd.yaml": operator,
		"web/kustomization.yaml": "resources: [a.yaml]", "web/a.yaml": cm("a"),
	})
	f.generates("a", "--argocd-config", "argocd.yaml")
	f.write(map[string]string{"root.yaml": application("web", "path: web, kustomize: {version: v3.0.0}")})
	f.shows(f.run(1, "generate", "--app", "root.yaml", "--argocd-config", "argocd.yaml").Stderr, "argocd-cm has no kustomize.path.v3.0.0")
}

// chartWithRefValues is a fleet whose one app takes its values files through $values.
func chartWithRefValues(t *testing.T, valueFiles string) testFleet {
	const app = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  destination: {name: in-cluster, namespace: shop}
  sources: [{repoURL: %[1]q, ref: values}, {repoURL: %[1]q, path: chart, helm: {valueFiles: [%[2]s]}}]`
	return newFleet(t, map[string]string{
		"root.yaml":              fmt.Sprintf(app, fleetURL, valueFiles),
		"chart/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"chart/templates/a.yaml": cm("a") + "data: {size: {{ .Values.size }} }",
		"env/prod.yaml":          "size: large", "env/west.yaml": "size: small",
	})
}

func TestANamedRefFileWinsOverAGlob(t *testing.T) {
	f := chartWithRefValues(t, "$values/env/*.yaml, $values/env/prod.yaml")
	f.write(map[string]string{"env/prod.yaml": "size: huge"})
	f.shows(f.run(1, "diff", "HEAD", "--app", "root.yaml").Stdout, `- +size: large`, `\+ +size: huge`)
}

func TestAnEncryptedRefFileWithNoScheme(t *testing.T) {
	testenv.Need(t, "sops", "age-keygen")
	f := chartWithRefValues(t, "$values/env/prod.yaml")
	f.env = append(f.env, "SOPS_AGE_KEY_FILE="+filepath.Join(t.TempDir(), "key"))
	const encrypt = `age-keygen -o $SOPS_AGE_KEY_FILE; sops encrypt -i --age $(age-keygen -y $SOPS_AGE_KEY_FILE) env/prod.yaml`
	testenv.Output(t, f.dir, f.env, "sh", "-ec", encrypt)
	remote.Commit(t, f.dir, nil)
	f.shows(f.run(1, "generate", "--app", "root.yaml").Stderr,
		"env/prod.yaml: is encrypted with SOPS, and Argo CD would give the chart the ciphertext", "the plugin slipway", "!list it in")
}
