package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// withNullChart adds a chart on which Helm 3 and 4 differ: only for 3 does the parent's null remove the subchart's default.
func withNullChart(files map[string]string, dir string) map[string]string {
	all := map[string]string{
		dir + "/Chart.yaml":             chartFile("parent") + "dependencies: [{name: sub, version: 1.0.0}]\n",
		dir + "/values.yaml":            "sub: {security: {runAsUser: null}}\n",
		dir + "/crds/a.yaml":            probeChart["crds/a.yaml"],
		dir + "/charts/sub/Chart.yaml":  chartFile("sub"),
		dir + "/charts/sub/values.yaml": "word: none\nsecurity: {runAsUser: 1001, fsGroup: 1}\n",
		dir + "/charts/sub/templates/a.yaml": testenv.ConfigMap("{{ .Release.Name }}") +
			"data:\n  security: {{ toJson .Values.security | quote }}\n  word: {{ .Values.word | quote }}\n  namespace: {{ .Release.Namespace }}\n",
	}
	maps.Copy(all, files)
	return all
}

// withReplacer returns a PATH with a stand-in for argocd-vault-plugin, which prints what a shell expression gives for <path:a#b>.
func withReplacer(t *testing.T, value string) string {
	return pathWith(script(t, "argocd-vault-plugin", `if [ "$2" = - ]; then cat; else cat ./*.yaml; fi | sed "s|<path:a#b>|`+value+`|"`))
}

func generated(t *testing.T, c *sidecar.Client, a sidecar.App) objects {
	t.Helper()
	manifests, err := c.Generate(t.Context(), a)
	testenv.Must(t, err)
	return parseObjects(t, strings.Join(manifests, "\n"))
}

func TestReadyPluginsUseHelm3(t *testing.T) {
	testenv.Need(t, "helm", "helm3", "helmfile")
	files := withNullChart(map[string]string{"state/helmfile.yaml": "releases: [{name: web, chart: ../app}]"}, "app")
	judge := func(helm string, flags ...string) objects {
		found, err := renderWith(t, testenv.Write(t, t.TempDir(), files), helmHome(t), append([]string{helm, "template", "web", "app", "--namespace=shop"}, flags...)...)
		testenv.Must(t, err)
		return found
	}
	if len(differences(judge("helm3"), judge("helm"))) == 0 {
		t.Fatal("Helm 3 and 4 agree on the chart")
	}
	// The machine's helm is Helm 4, and so is the sidecar's default.
	named, a := hosting(t, greeter, withReplacer(t, ""), "SLIPWAY_ALLOW_BUILD=*", "SLIPWAY_HELM_VERSION=v4"), sidecar.Files(files)
	for _, name := range []string{"argocd-lovely-plugin", "lovely", "argocd-lovely-plugin-1.2.5", "argocd-lovely-plugin-v1.0"} {
		wantSame(t, generated(t, named(name), a), judge("helm3", "--include-crds"))
	}
	wantSame(t, generated(t, named("argocd-vault-plugin-helm"), a), judge("helm3"))
	a.Path = "state"
	wantSame(t, generated(t, named("helmfile"), a), judge("helm3"))

	// So do a plugin of the operator's own and generator: lovely, unless a version is chosen.
	const own = "{kind: ConfigManagementPlugin, metadata: {name: own}, spec: {generate: {command: [helm, template, web, ., --namespace=shop]}}}"
	named, a = hosting(t, own, "PATH=/usr/bin:/bin"), sidecar.Files(files)
	wantSame(t, generated(t, named("own"), a), judge("helm3"))
	wantSame(t, generated(t, named("slipway"), a.Set("generator", "lovely")), judge("helm3", "--include-crds"))
}

func TestReadyLovelyReadsTheSidecarsVariables(t *testing.T) {
	const variable = "LOVELY_KUSTOMIZE_MERGE"
	a := sidecar.Files(map[string]string{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": testenv.ConfigMap("a")})
	own := a.Set(variable, "namePrefix: own-")
	lovely := hosting(t, greeter, variable+"=namePrefix: plain-", "ARGOCD_ENV_"+variable+"=namePrefix: env-", "SLIPWAY_ALLOW_BUILD=*", "ZONE=north")("lovely")
	lovely.Want(t, a, "env-a")
	lovely.Want(t, own, "own-a")
	lovely.WantError(t, a.Set("LOVELY_PLUGINS", "sed s/env-/$ZONE/"), "add ZONE to the annotation slipway/env of the plugin argocd-lovely-plugin")
	hosting(t, greeter, "PARAM_"+variable+"=namePrefix: parameter-")("lovely").Want(t, own, "parameter-a")
}

func TestReadyHelmfile(t *testing.T) {
	testenv.Need(t, "helmfile")
	web := probeRepository(t, remote.Options{})
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {'*': {hosts: [127.0.0.1]}}"}) + "/policy.yaml"
	named := hosting(t, greeter, "SLIPWAY_ALLOW_BUILD=*", "SLIPWAY_POLICY="+policy, "CLUSTER_ID=north", "ARGOCD_ENV_ZONE=a", "HELM_TEMPLATE_OPTIONS=--no-hooks")
	c := named("helmfile")
	state := func(name, more string) string {
		return fmt.Sprintf("repositories: [{name: ours, url: %q}]\nreleases: [{name: '%s', chart: ours/probe}]\n%s", web.URL, name, more)
	}
	// Another app of the repository reads the sidecar's variable.
	with := func(helmfile string) sidecar.App {
		return sidecar.Files(map[string]string{"app/helmfile.yaml": helmfile, "other/helmfile.yaml": state(`{{ env "CLUSTER_ID" }}`, "")})
	}
	c.Want(t, with(state(`{{ env "ARGOCD_APP_NAME" }}`, "")), "web")
	c.Want(t, with("").Set("HELMFILE_HELMFILE", state(`{{ env "ARGOCD_APP_NAME" }}-inline`, "")), "web-inline")
	c.Want(t, with(state("a", "")).Set("HELM_TEMPLATE_OPTIONS", "--set=a=b"), "a a")

	c.Want(t, with(state(`{{ env "CLUSTER_ID" }}`, "")).Set("CLUSTER_ID", "own"), "own")
	c.Want(t, with(state(`{{ env "NOT_SET" | default "unset" }}`, "")), "unset")
	for call, grant := range map[string]string{
		`{{ env "CLUSTER_ID" | default "unset" }}`:             "CLUSTER_ID",
		`{{ if eq ("CLUSTER_ID" | env) "north" }}a{{ end }}b`:  "CLUSTER_ID",
		`{{ requiredEnv "CLUSTER_ID" }}`:                       "CLUSTER_ID",
		`a{{ env (print "CLUSTER" "_ID") }}`:                   "CLUSTER_ID",
		`a{{ exec "sh" (list "-c" "printf %s $CLUSTER_ID") }}`: "CLUSTER_ID",
		`a{{ env "ZONE" }}`:                                    "ARGOCD_ENV_ZONE",
	} {
		c.WantError(t, with(state(call, "")), "add "+grant+" to the annotation slipway/env of the plugin helmfile")
	}
	c.WantError(t, with(state("a", "")).Set("HELMFILE_GLOBAL_OPTIONS", "-e $CLUSTER_ID"), "add CLUSTER_ID to the annotation")

	named("slipway").Want(t, with(state("a", "helmDefaults: {skipDeps: true}")), "a a")
	named("slipway").Want(t, with(state("a", "")).Set("HELMFILE_TEMPLATE_OPTIONS", "--skip-deps"), "a a")
}

func TestReadyVaultPlugin(t *testing.T) {
	testenv.Need(t, "helm")
	web := probeRepository(t, remote.Options{})
	dir := testenv.Write(t, t.TempDir(), map[string]string{"policy/policy.yaml": "projects: {'*': {hosts: [127.0.0.1]}}", "token": "token", "ca.pem": "ca"})
	const shown = `$OP_CONNECT_HOST-$SOPS_AGE_KEY-$ARGOCD_ENV_AVP_TYPE-$NO_PROXY-$(cat $AWS_WEB_IDENTITY_TOKEN_FILE $VAULT_CACERT)`
	named := hosting(t, greeter, withReplacer(t, shown), "SLIPWAY_POLICY="+dir+"/policy/policy.yaml",
		"OP_CONNECT_HOST=op", "SOPS_AGE_KEY=sops", "ARGOCD_ENV_AVP_TYPE=avp", "NO_PROXY=proxy", "AWS_WEB_IDENTITY_TOKEN_FILE="+dir+"/token", "VAULT_CACERT="+dir+"/ca.pem")
	named("argocd-vault-plugin").Want(t, sidecar.Files(map[string]string{"app/a.yaml": testenv.ConfigMap("<path:a#b>")}), "op-sops-avp-proxy-tokenca")

	unvendored := sidecar.Files(map[string]string{"app/Chart.yaml": chartFile("top") + fmt.Sprintf("dependencies: [{name: probe, version: 1.0.0, repository: %q}]", web.URL)})
	named("argocd-vault-plugin-helm").Want(t, unvendored, "web web")

	// The value that replaces a placeholder may look like one.
	const replaced = "{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {avp.kubernetes.io/path: kv}}, stringData: {a.xml: <settings></settings>}}"
	named("argocd-vault-plugin").Want(t, sidecar.Files(map[string]string{"app/a.yaml": replaced}), "a")
}

func TestReadyPluginsTakeAppsThatNameNone(t *testing.T) {
	one := func(name, text string) sidecar.App { return sidecar.Files(map[string]string{"app/" + name: text}) }
	plain, held := one("a.yaml", testenv.ConfigMap("a")), one("sub/a.yaml", testenv.ConfigMap("<path:a#b>"))
	chart, heldChart, kustomization := one("Chart.yaml", chartFile("a")), one("values.yaml", "a: <path:a#b>"), one("kustomization.yaml", "")
	installed, missing := hosting(t, greeter, withReplacer(t, "")), hosting(t, greeter, "PATH=/usr/bin:/bin")
	for i, c := range []struct {
		plugin        *sidecar.Client
		takes, leaves []sidecar.App
	}{
		{installed("argocd-vault-plugin"), []sidecar.App{held, one("a.json", `"avp.kubernetes.io/path"`)}, []sidecar.App{plain}},
		{installed("argocd-vault-plugin-helm"), []sidecar.App{chart}, []sidecar.App{plain, kustomization}},
		{installed("argocd-vault-plugin-kustomize"), []sidecar.App{kustomization}, []sidecar.App{plain, chart}},
		{missing("argocd-vault-plugin-helm"), []sidecar.App{heldChart}, []sidecar.App{chart}},
		{missing("helmfile"), []sidecar.App{
			one("helmfile.yaml", ""), one("helmfile.d/a.yaml", ""), plain.Set("HELMFILE_HELMFILE", "releases: []"),
			plain.Set("HELMFILE_GLOBAL_OPTIONS", "--file a.yaml"), plain.Set("HELMFILE_DISCOVERY_RESPONSE", "Yes"),
		}, []sidecar.App{plain, chart, one("helmfile.yaml", "").Set("HELMFILE_DISCOVERY_RESPONSE", "false")}},
	} {
		for want, apps := range map[bool][]sidecar.App{true: c.takes, false: c.leaves} {
			for j, a := range apps {
				if match, err := sidecar.Call(t.Context(), c.plugin.MatchRepository, a); err != nil || match.GetSupported() != want {
					t.Errorf("plugin %d, app %d: got %v and %v, want %v", i, j, match, err, want)
				}
			}
		}
	}
}
