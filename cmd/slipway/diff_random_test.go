package main

import (
	"maps"
	"strings"
	"testing"
)

const randomChart = `{{- $ca := genCAWithKey "ca" 365 (genPrivateKey "ed25519") }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ .Values.password | default (randAlphaNum 12) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db
data:
  ca: {{ b64enc $ca.Cert }}
  conf: |
    auth = on
    token = {{ randAlphaNum 12 }}
    since = {{ now }}
  size: small
  token: {{ uuidv4 }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: "migrate-{{ randAlpha 5 | lower }}"}}
`

// randomFleet has one chart with random values. Source holds more fields of its Application's source.
func randomFleet(t *testing.T, source string, more map[string]string) testFleet {
	files := map[string]string{
		"root.yaml":     application("db", "path: db"+source) + application("idle", "path: idle"),
		"db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "db/templates/all.yaml": randomChart, "db/values.yaml": "{}",
		"idle/Chart.yaml": "{apiVersion: v2, name: idle, version: 1.0.0}", "idle/templates/a.yaml": cm("idle") + "data: {k: '{{ uuidv4 }}'}",
	}
	maps.Copy(files, more)
	return newFleet(t, files)
}

func (f testFleet) editChart(old, with string) {
	f.write(map[string]string{"db/templates/all.yaml": strings.Replace(randomChart, old, with, 1)})
}

const viaSlipway = ", plugin: {name: slipway}"

func TestRandomValuesCauseNoDifference(t *testing.T) {
	for name, c := range map[string]struct{ source, helm string }{
		"native": {"", "v4"}, "native under Helm 3": {"", "v3"}, "through slipway": {viaSlipway, "v4"},
	} {
		t.Run(name, func(t *testing.T) {
			f := randomFleet(t, c.source, nil)
			f.env = append(f.env, "SLIPWAY_HELM_VERSION="+c.helm)

			// An unused call comes first, and so moves all the others.
			f.editChart("{{- $ca", "{{- $unused := randAlphaNum 12 }}{{- $ca")
			f.shows(f.diff(0).Stderr,
				`warning: db: Secret argocd/db: stringData.password differs on every render`,
				`warning: db: ConfigMap argocd/db: data.ca, data.conf, data.token differ on every render`,
				`warning: db: Job argocd/migrate-\w+: metadata.name differs on every render`, "!idle")

			f.editChart("auth = on", "auth = off")
			f.shows(f.diff(1).Stdout, `differs on every render: data.ca, data.conf, data.token`, `ca: "\(differs on every render\)"`,
				`\n-    auth = on\n\+    auth = off\n     token = `, "0 deleted, 1 changed, 0 added")

			f.editChart("randAlphaNum 12) }}", "randAlphaNum 20) }}")
			f.shows(f.diff(1).Stdout, `\+  password: "\(hidden, changed\)"`, "0 deleted, 1 changed, 0 added")
		})
	}
}

func TestAFixedPasswordThatBecomesRandomIsAChange(t *testing.T) {
	f := randomFleet(t, "", map[string]string{"db/values.yaml": "password: swordfish"})
	f.write(map[string]string{"db/values.yaml": "{}"})
	f.shows(f.diff(1).Stdout, "changed Secret argocd/db", "differs on every render: stringData.password", `\(hidden, changed\)`)
}

func TestStableValuesInADiff(t *testing.T) {
	f := randomFleet(t, viaSlipway, map[string]string{"db/slipway.yaml": "helm: {stable: true}"})
	f.editChart("size: small", "size: large")
	o := f.diff(1)
	f.shows(o.Stdout, `differs on every render: data.conf\n`, `derived from the seed, so the real value is another: data.conf\n`,
		`\n\+  size: large\n   token: "\(derived from the seed\)"`, "0 deleted, 1 changed, 0 added")
	f.shows(o.Stderr, "!every render")

	f.editChart("", "")
	for _, settings := range []string{"helm: {stable: true, stableSalt: 2}", "helm: {stable: false}"} {
		f.write(map[string]string{"db/slipway.yaml": settings})
		f.shows(f.diff(1).Stdout, "changed Secret argocd/db", `\(hidden, changed\)`)
	}
}

func TestTreeAndCheckNameTheFieldsThatVary(t *testing.T) {
	f := randomFleet(t, viaSlipway, map[string]string{
		"db/slipway.yaml": "helm: {stable: true}", "db/templates/all.yaml": cm("db") + "data: {k: '{{ uuidv4 }}'}",
	})
	const warning = "ConfigMap argocd/idle: data.k differs on every render"
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout, "warning: "+warning, "!argocd/db")
	f.shows(f.run(0, "check", "idle", "--namespace", "argocd").Stderr, "warning: idle: "+warning)
	f.shows(f.run(0, "check", "db").Stderr, "!warning")
}

func TestABuildsChartsGetTheThrowawaySeed(t *testing.T) {
	f := randomFleet(t, viaSlipway, map[string]string{
		"db/slipway.yaml": "build: {stdout: true, steps: [helm template db .], inputs: [.]}",
	})
	f.editChart("auth = on", "auth = off")
	for range 2 {
		f.shows(f.diff(1).Stdout, `\n-    auth = on\n\+    auth = off\n     token = `, "0 deleted, 1 changed, 0 added")
	}
}
