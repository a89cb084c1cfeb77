package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// withNullChart gives another pod under each Helm: only Helm 3 lets the parent's null remove the subchart's runAsUser.
func withNullChart(files map[string]string) map[string]string {
	files["db/Chart.yaml"] = "{apiVersion: v2, name: db, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0}]}"
	files["db/values.yaml"] = "sub: {security: {runAsUser: null}}\n"
	files["db/charts/sub/Chart.yaml"] = "{apiVersion: v2, name: sub, version: 1.0.0}"
	files["db/charts/sub/values.yaml"] = "security: {runAsUser: 1001, fsGroup: 1}\n"
	files["db/charts/sub/templates/a.yaml"] = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: {{ .Release.Name }} },
  spec: {template: {spec: {securityContext: {{ toJson .Values.security }} }}}}`
	return files
}

func withRandomChart(files map[string]string) map[string]string {
	files["random/Chart.yaml"] = "{apiVersion: v2, name: random, version: 1.0.0}"
	files["random/templates/a.yaml"] = cm("a") + `data:
  coin: {{ randInt 0 2 | quote }}
  at: {{ now | quote }}
  config: |
    auth = on
    salt = {{ randAlphaNum 16 }}
    {{- (genCA "ca" 1).Cert | nindent 4 }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate-{{ randAlpha 8 | lower }} }}`
	return files
}

func TestVerifyAgainstHelm(t *testing.T) {
	f := newFleet(t, withRandomChart(withNullChart(map[string]string{
		"root.yaml": application("parent", "path: apps"), "plain/a.yaml": cm("a"),
		"apps/all.yaml": application("db", "path: db") + application("plain", "path: plain") + application("random", "path: random") +
			application("pinned", "path: db, plugin: {name: slipway, parameters: [{name: helm.version, string: v3}]}"),
	})))
	f.shows(f.run(1, "verify", "--against-helm", "v3", "--app", "root.yaml").Stdout,
		`\A3 of 5 apps equal, 2 different; 0 objects would be pruned, 2 workloads would restart\n`,
		`Would restart\n  StatefulSet argocd/db \(db\)\n  StatefulSet argocd/pinned \(pinned\)\n`, `\n\+ +runAsUser: 1001\n`)
	f.shows(f.run(1, "verify", "--against-helm", "v4", "db").Stdout, `\A0 of 1 app equal`, `\n- +runAsUser: 1001\n`)
	f.run(0, "verify", "--against-helm", "v3", "--app", "root.yaml", "--ignore", "runAsUser")

	testenv.Need(t, "helm") // The machine's own would give both sides the same.
	f.write(map[string]string{
		"hosted.yaml":          application("hosted", "path: db, plugin: {name: own}"),
		".slipway/plugin.yaml": "{kind: ConfigManagementPlugin, metadata: {name: own}, spec: {generate: {command: [helm, template, db, .]}}}",
	})
	f.shows(f.run(1, "verify", "--against-helm", "v3", "--app", "hosted.yaml").Stdout, `\n\+ +runAsUser: 1001\n`)

	const needsHelm3 = `{{ if hasPrefix "v4" .Capabilities.HelmVersion.Version }}{{ fail "too new" }}{{ end }}`
	f.write(map[string]string{
		"apps/Chart.yaml":       "{apiVersion: v2, name: apps, version: 1.0.0}",
		"apps/templates/a.yaml": needsHelm3 + "\n" + application("db", "path: db"),
	})
	f.shows(f.run(2, "verify", "--against-helm", "v3", "--app", "root.yaml").Stdout,
		"0 of 2 apps equal, 2 not compared\n", "parent: it fails in slipway: .*too new",
		"db: its parent was not rendered on both sides", "!pruned")
}

func TestVerifyAgainstAnOutputDir(t *testing.T) {
	inline := func(password string) string {
		return application("login", "path: login, helm: {valuesObject: {word: "+password+", size: 1}}")
	}
	files := withRandomChart(map[string]string{
		"root.yaml": application("parent", "path: apps"), "plain/a.yaml": cm("a") + "data: {number: '1.0'}\n", "empty/README.md": "",
		"apps/a.yaml":     application("random", "path: random") + application("empty", "path: empty"),
		"apps/plain.yaml": application("plain", "path: plain"),
		"apps/login.yaml": inline("swordfish"), "login/Chart.yaml": "{apiVersion: v2, name: login, version: 1.0.0}",
		"login/templates/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: {{ .Values.word }} }}",
	})
	f := newFleet(t, files)
	dir := t.TempDir()
	f.run(0, "generate", "--app", "root.yaml", "--recursive", "--output-dir", dir)
	verify := func(status int, flags ...string) string {
		o := f.run(status, append([]string{"verify", "--against", dir, "--app", "root.yaml"}, flags...)...)
		return o.Stdout + o.Stderr
	}
	f.shows(verify(0), `\A5 of 5 apps equal\nLeft out of the comparison\n`,
		"random: ConfigMap a: data.at, .*data.config differ on every render")

	f.write(map[string]string{
		"random/templates/a.yaml": strings.Replace(files["random/templates/a.yaml"], "auth = on", "auth = off", 1),
		"apps/plain.yaml":         "", "apps/login.yaml": inline("tunafish"),
	})
	f.shows(verify(1, "--full"), `\A1 of 5 apps equal, 4 different; 2 objects would be pruned`,
		`Application argocd/plain \(parent\)`, `ConfigMap a \(plain\)`, "!fish")
	f.shows(verify(1, "--only", "random"), `\n-    auth = on\n\+    auth = off\n     salt = `, "!Job argocd", "!plain")

	f.write(map[string]string{"apps/plain.yaml": cm("[")})
	f.shows(verify(2), "parent: it fails in slipway", "plain: it is only in the directory", "!pruned")

	testenv.Must(t, os.Remove(filepath.Join(dir, "plain/ConfigMap_a.yaml")))
	f.shows(verify(2), "plain/ConfigMap_a.yaml: no such file", "!equal")
	dir = t.TempDir()
	f.shows(verify(2), "has no .slipway-files, so `slipway generate --output-dir` did not write it")
}
