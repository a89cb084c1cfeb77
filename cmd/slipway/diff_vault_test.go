package main

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

var noSecrets = []string{"--secrets", "placeholder"}

func readyPlugin(name string) string { return filepath.Join(testenv.Root(), "deploy", "plugins", name) }

// ownPlugin is a plugin with no discovery rule.
func ownPlugin(name, annotations, script string) string {
	return fmt.Sprintf("---\n{kind: ConfigManagementPlugin, metadata: {name: %s, annotations: {%s}}, "+
		"spec: {generate: {command: [sh, -c, %q]}}}\n",
		name, annotations, script)
}

// vaultFleet is a fleet on a machine that has no argocd-vault-plugin.
func vaultFleet(t *testing.T, plugins string, files map[string]string) testFleet {
	f := newFleet(t, files)
	f.env = append(f.env, "PATH=/usr/bin:/bin", "SLIPWAY_PLUGINS="+plugins)
	return f
}

func vaultSecret(text string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {url: " + base64.StdEncoding.EncodeToString([]byte(text)) + "}}\n"
}

const vaultDeployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {avp.kubernetes.io/path: kv/web, avp.kubernetes.io/secret-version: "1"}
spec:
  replicas: <replicas>
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: <notes | jsonParse>}
    spec:
      containers:
        - name: web
          image: web:1
          args: ["--host=<path:kv/dns#zone#2 | indent 2>.example.com"]
`

func TestVaultPlaceholdersInADiff(t *testing.T) {
	files := map[string]string{
		"root.yaml":    application("web", "path: web, plugin: {name: argocd-vault-plugin, env: [{name: VAULT_NAMESPACE, value: north}]}"),
		"web/web.yaml": vaultDeployment, "web/db.yaml": vaultSecret("db://a<path:kv/db#password>"), "web/notes.txt": "",
	}
	f := vaultFleet(t, readyPlugin("argocd-vault-plugin.yaml"), files)
	edited := func(name, old, with string, status int) string {
		f.Helper()
		f.write(files)
		f.write(map[string]string{name: strings.Replace(files[name], old, with, 1)})
		out := f.diff(status, noSecrets...).Stdout
		f.shows(out, "!standin|incomplete|encrypted file")
		return out
	}
	edited("web/notes.txt", "", "a file that gives no object", 0)
	edited("web/web.yaml", "zone#2 | indent 2", "zone#2|indent 2", 0)
	f.shows(edited("web/web.yaml", "web:1", "web:2", 1),
		`--host=\(unknown\).example.com`, "-.*image: web:1", `\+.*image: web:2`, "1 changed", "!may change")
	f.shows(edited("web/web.yaml", "example.com", "example.org", 1), `\+.*--host=\(unknown\).example.org`, "1 changed")
	edits := map[string]string{"kv/dns": "kv/other", "#zone": "#name", "#2": "#3", "indent 2": "sha256sum", "<replicas>": "<size>"}
	for old, with := range edits {
		f.shows(edited("web/web.yaml", old, with, 1), "may change Deployment", `\+.*\(unknown, may differ\)`, "0 changed")
	}
	for old, with := range map[string]string{"kv/web": "kv/next", `"1"`: `"2"`} {
		f.shows(edited("web/web.yaml", old, with, 1), `\+  replicas: \(unknown, may differ\)`, "1 changed", `!--host=\(unknown, may`)
	}
	f.shows(edited("web/db.yaml", files["web/db.yaml"], vaultSecret("db://a<path:kv/db#token>"), 1),
		"may change Secret", `url: "\(unknown, may differ\)"`)
	f.shows(edited("root.yaml", "north", "south", 1), "may change Secret", "may change Deployment")

	f.write(files)
	f.write(map[string]string{"root.yaml": strings.Replace(files["root.yaml"], "spec: {", "spec: {project: default, ", 1)})
	check := append([]string{"check", "--app", "root.yaml"}, noSecrets...)
	f.shows(f.run(0, check...).Stdout, "as they hold placeholders: 2 objects")
	f.write(map[string]string{"web/web.yaml": strings.Replace(vaultDeployment, "args:", "argz:", 1)})
	f.shows(f.run(1, check...).Stdout, "argz")
	f.shows(f.diff(2).Stderr, "argocd-vault-plugin is not installed", "--secrets placeholder")
}

func TestTheReadyVaultPluginsNeedNoProgram(t *testing.T) {
	held := cm("a") + "data: {word: '<path:kv/a#b>'}\n"
	f := vaultFleet(t, readyPlugin("argocd-vault-plugin.yaml")+":"+readyPlugin("lovely.yaml"), map[string]string{
		"root.yaml": application("plain", "path: plain") +
			application("overlay", "path: overlay, plugin: {name: argocd-vault-plugin-kustomize}") +
			application("chart", "path: chart, plugin: {env: [{name: HELM_VALUES, value: 'word: <path:kv/a#b>'}]}") +
			application("lovely", "path: plain, plugin: {name: lovely, env: [{name: LOVELY_PLUGINS, value: argocd-vault-plugin generate -}]}"),
		"plain/a.yaml": held + "---\n" + cm("unmarked"), "base/a.yaml": held, "base/kustomization.yaml": "resources: [a.yaml]",
		"overlay/kustomization.yaml": "resources: [../base]",
		"chart/Chart.yaml":           "{apiVersion: v2, name: c, version: 1.0.0}",
		"chart/templates/a.yaml":     cm("a") + "data: {word: {{ .Values.word }} }",
	})
	out := f.run(0, append([]string{"generate", "--app", "root.yaml"}, noSecrets...)...).Stdout
	if words, marks := strings.Count(out, "word: standin"), strings.Count(out, `slipway/placeholder: "true"`); words != 4 || marks != 4 {
		t.Errorf("want 4 placeholders and 4 marks, got:\n%s", out)
	}
	for _, name := range []string{"plain", "overlay", "chart", "lovely"} {
		f.shows(f.run(1, "generate", "--app", "root.yaml", "--only", name).Stderr, "argocd-vault-plugin", "--secrets placeholder")
	}
}

func TestPlaceholdersNeverReachAVault(t *testing.T) {
	testenv.Need(t, "curl")
	vault, charts := remote.Start(t, remote.Options{}), remote.Start(t, remote.Options{})
	vault.Intercept(func(http.ResponseWriter, *http.Request) bool { return true })
	charts.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	// Each installed program asks the Vault, and the helm would need a network for the chart.
	bin := filepath.Join(t.TempDir(), "bin")
	program, ask := filepath.Join(bin, "argocd-vault-plugin"), "curl -sS "+vault.URL
	testenv.Write(t, bin, map[string]string{
		"argocd-vault-plugin": "#!/bin/sh\n" + ask + "; cat a.yaml", "helm": "#!/bin/sh\n" + ask + "; exit 1",
	})
	testenv.Must(t, os.Chmod(program, 0o755))
	testenv.Must(t, os.Chmod(filepath.Join(bin, "helm"), 0o755))

	const network = `slipway/network: "true"`
	scripts := map[string]string{
		"by-name": "argocd-vault-plugin generate -s settings .", "by-path": "cat a.yaml | " + program + " generate -",
		"chart":  "{ helm template db --repo " + charts.URL + "; echo ---; cat a.yaml; } | argocd-vault-plugin generate -",
		"script": "sh render.sh", "login": ask + " && argocd-vault-plugin generate .",
	}
	var plugins, apps string
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		plugins += ownPlugin(name, network, scripts[name])
		apps += application(name, "path: web, plugin: {name: "+name+"}")
	}
	apps += application("filter", "path: web, plugin: {name: slipway, parameters: [{name: filters, array: [vault]}]}")
	operator := testenv.Write(t, t.TempDir(), map[string]string{
		"plugins.yaml":       plugins,
		"policy/policy.yaml": "{projects: {'*': {hosts: [127.0.0.1]}}, filters: {vault: {command: [" + program + ", generate, '-']}}}",
	})
	f := vaultFleet(t, operator+"/plugins.yaml", map[string]string{
		"root.yaml": apps, "web/a.yaml": cm("a") + "data: {word: '<path:kv/a#b>'}\n", "web/render.sh": program + " generate .",
	})
	f.env = append(f.env, "PATH="+bin+":/usr/bin:/bin")
	generate := func(status int, name string) testenv.Outcome {
		return f.run(status, append([]string{"generate", "--app", "root.yaml", "--only", name}, noSecrets...)...)
	}
	for _, name := range []string{"by-name", "by-path", "chart"} {
		f.shows(generate(0, name).Stdout, "word: standin")
	}
	f.shows(generate(1, "script").Stderr, "(?i)permission denied")
	f.shows(generate(1, "login").Stderr, "curl: ")
	withPolicy := f
	withPolicy.env = append(slices.Clip(f.env), "SLIPWAY_POLICY="+operator+"/policy/policy.yaml")
	f.shows(withPolicy.run(0, append([]string{"generate", "--app", "root.yaml", "--only", "filter"}, noSecrets...)...).Stdout, "word: standin")
	if requests := vault.Requests(); len(requests) > 0 {
		t.Fatalf("the Vault was asked: %q", requests)
	}
	// Without the flag, the same plugin does reach it.
	f.run(1, "generate", "--app", "root.yaml", "--only", "by-name")
	if len(vault.Requests()) == 0 {
		t.Error("the installed program did not ask the Vault")
	}
}

func TestAVaultValueThatATemplateReadsMakesTheReviewIncomplete(t *testing.T) {
	const script = "argocd-vault-plugin generate secrets.yaml | helm template web . --values -"
	operator := testenv.Write(t, t.TempDir(), map[string]string{"own.yaml": ownPlugin("own", "", script)})
	template := cm("a") + "{{ if eq .Values.mode `on` }}\ndata: {size: small}\n{{ end }}"
	f := vaultFleet(t, operator, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: own}"), "web/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
		"web/secrets.yaml": "kind: values\nmode: <path:kv/a#mode>", "web/templates/a.yaml": template,
	})
	f.write(map[string]string{"web/templates/a.yaml": strings.Replace(template, "small", "large", 1)})
	f.shows(f.diff(2, noSecrets...).Stdout, "<path:kv/a#mode> in the store of argocd-vault-plugin", "can steer a template")
}
