package e2e

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// greeter uses every part of a plugin's file.
const greeter = `apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata: {name: greeter}
spec:
  version: v2
  discover: {find: {command: [sh, -c], args: ["find . -name greeting.txt"]}}
  init: {command: [sh, -c], args: ["tr a-z A-Z < greeting.txt > loud.txt && echo noise"]}
  generate:
    command: [bash, -c]
    args:
      - |
        export LOUD=$(cat loud.txt)
        jq -n '{apiVersion: "v1", kind: "ConfigMap", metadata: {name: env.ARGOCD_APP_NAME},
          data: (env | with_entries(select(.key | test("^(LOUD|PARAM_|ARGOCD_(APP|ENV)|KUBE_)"))))}'
  parameters:
    static: [{name: colour, title: Colour, string: red}]
    dynamic: {command: [sh, -c], args: ['echo "[{\"name\": \"$(cat greeting.txt)\", \"array\": [\"a\"]}]"']}
`

// hosting starts a sidecar with the ready files and more plugins, and allows no builds unless env does.
func hosting(t *testing.T, plugins string, env ...string) (named func(string) *sidecar.Client) {
	file := testenv.Write(t, t.TempDir(), map[string]string{"more.yaml": plugins}) + "/more.yaml"
	server := sidecar.New(t, append([]string{"SLIPWAY_ALLOW_BUILD="}, env...)...).Run("slipway", "--plugins", deployed("plugins"), "--plugins", file)
	return func(name string) *sidecar.Client { return sidecar.Connect(t, filepath.Join(server.Dir, name+".sock")) }
}

func TestPluginsUnderTheRepoServer(t *testing.T) {
	testenv.Need(t, "helmfile", "jq")
	ours, stock := startRepoServer(t, nil), startRepoServer(t, nil)
	file := testenv.Write(t, t.TempDir(), map[string]string{"greeter.yaml": greeter}) + "/greeter.yaml"
	serveFlags(t, ours, "slipway", []string{"--plugins", deployed("plugins"), "--plugins", file})
	startStockServer(t, stock, strings.Replace(greeter, "{name: greeter}\nspec:\n  version: v2", "{name: slipway}\nspec:", 1))
	repo := commit(t, testenv.Write(t, copyOfExamples(t), map[string]string{"greeting/greeting.txt": "hello"}))
	source := func(name string, more ...message) message {
		return sourcePlugin.of(pluginName.text(name), join(more...))
	}

	lovely := ours.mustRender(t, app{repo: repo, path: "helm", source: source("argocd-lovely-plugin-v1.0",
		pluginEnv.pairs(map[string]string{"LOVELY_HELM_NAME": "lovely"}), textParam("lovely_helm_merge", "replicas: 7"))})
	wantLeaf(t, lovely, "Deployment/lovely", ".spec.replicas", "7")
	helmfile := ours.mustRender(t, app{repo: repo, path: "helmfile", source: source("helmfile", pluginEnv.pairs(map[string]string{"HELMFILE_GLOBAL_OPTIONS": "-e prod"}))})
	wantLeaf(t, helmfile, "Deployment/web", ".spec.replicas", "3")

	given := join(pluginEnv.pairs(map[string]string{"strict": "$ARGOCD_APP_NAME", "a.b": "c"}), textParam("helm.values", "x"), listParam("some-list", "a", "b"), mapParam("m", map[string]string{"k.1": "v"}))
	want := stock.mustRender(t, app{repo: repo, path: "greeting", source: source("slipway", given)})
	got := ours.mustRender(t, app{repo: repo, path: "greeting", source: source("greeter-v2", given)})
	wantSame(t, got, want)
	wantSame(t, ours.mustRender(t, app{repo: repo, path: "greeting"}), stock.mustRender(t, app{repo: repo, path: "greeting"}))
	form := ours.announcement(t, app{repo: repo, path: "greeting", source: source("greeter-v2")})
	if wantForm := stock.announcement(t, app{repo: repo, path: "greeting", source: source("slipway")}); len(form) != 2 || !reflect.DeepEqual(form, wantForm) {
		t.Errorf("the form is %q, and under the stock server %q", form, wantForm)
	}
	_, err := ours.manifests(t, app{repo: repo, path: "helm", source: source("greeter-v2")})
	wantError(t, err, "supporting the given repository")
}

func TestHostedPlugin(t *testing.T) {
	testenv.Need(t, "jq")
	named := hosting(t, greeter)
	c, a := named("greeter-v2"), sidecar.Files(map[string]string{"app/greeting.txt": "hello", "app/slipway.yaml": "not: read"})
	manifests, err := c.Generate(t.Context(), a.With("ARGOCD_APP_PARAMETERS", `[{"name":"a-b","array":["x"]}]`))
	testenv.Must(t, err)
	got := parseObjects(t, manifests[0])
	wantLeaf(t, got, "ConfigMap/web", ".data.LOUD", `"HELLO"`)
	wantLeaf(t, got, "ConfigMap/web", ".data.PARAM_A_B_0", `"x"`)
	other := sidecar.Files(map[string]string{"app/a.txt": ""})
	c.WantError(t, other, "greeting.txt")
	for want, a := range map[bool]sidecar.App{true: a, false: other} {
		if match, err := sidecar.Call(t.Context(), c.MatchRepository, a); err != nil || match.GetSupported() != want || !match.GetDiscoveryEnabled() {
			t.Errorf("got %v and %v, want %v", match, err, want)
		}
	}
	form, err := sidecar.Call(t.Context(), c.GetParametersAnnouncement, a)
	if fields := form.GetFields(); err != nil || len(fields) != 2 || fields[0].GetName() != "hello" || fields[1].GetText() != "red" {
		t.Errorf("got %v and %v", form, err)
	}
}

func TestHostedPluginGetsOnlyWhatItIsGranted(t *testing.T) {
	web := remote.Start(t, remote.Options{})
	secrets := testenv.Write(t, t.TempDir(), map[string]string{"named/token": "read", "by-variable": "too"})
	script := fmt.Sprintf(`echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: got$(printenv GRANTED WITHHELD)-$(cat %s/{named/token,by-variable})-$(: </dev/tcp/%s && echo connected)}}"`,
		secrets, strings.Replace(web.Host(), ":", "/", 1))
	plugin := func(name, annotations, script string) string {
		return fmt.Sprintf("---\n{kind: ConfigManagementPlugin, metadata: {name: %s, annotations: {%s}}, spec: {generate: {command: [bash, -c, %q]}}}\n", name, annotations, script)
	}
	grants := "slipway/network: 'true', slipway/env: GRANT*, slipway/read: " + secrets + "/named $TOKEN_FILE $NOT_SET"
	// The argo-cd chart puts configs.cmp.annotations on the ConfigMap.
	configMap := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmp-cm, annotations: {%s}}, data: {a.yaml: %q, b.yaml: %q}}\n",
		grants, plugin("inherits", "", script), plugin("overrides", "slipway/network: 'false'", script))
	named := hosting(t, plugin("closed", "", script)+plugin("open", grants, script)+configMap+plugin("silent", "", "true")+plugin("lacks", "", "echo ${WITHHELD:-none}"),
		"GRANTED=-variable", "WITHHELD=-leak", "TOKEN_FILE="+secrets+"/by-variable")
	a := sidecar.Files(map[string]string{"app/a.txt": ""})
	named("closed").Want(t, a, "got--")
	named("open").Want(t, a, "got-variable-readtoo-connected")
	named("inherits").Want(t, a, "got-variable-readtoo-connected")
	named("overrides").Want(t, a, "got-variable-readtoo-")
	named("silent").WantError(t, a, "the plugin silent generator gave no objects")
	named("lacks").WantError(t, a, "add WITHHELD to the annotation slipway/env of the plugin lacks")
}

func TestReadyPlugins(t *testing.T) {
	named := hosting(t, greeter, withReplacer(t, "$AVP_TYPE"), "AVP_TYPE=replaced", "LOVELY_KUSTOMIZE_MERGE=namePrefix: sidecar-")
	held := testenv.ConfigMap("<path:a#b>")
	kustomization := sidecar.Files(map[string]string{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": testenv.ConfigMap("a")})
	for _, c := range []struct {
		plugin, program, want string
		app                   sidecar.App
	}{
		{"argocd-lovely-plugin", "sh", "sidecar-a", kustomization},
		{"argocd-lovely-plugin-v1.0", "sh", "own-a", kustomization.Set("LOVELY_KUSTOMIZE_MERGE", "namePrefix: env-").With("ARGOCD_APP_PARAMETERS", `[{"name":"lovely_kustomize_merge","string":"namePrefix: own-"}]`)},
		{"cue", "cue", "a-2 b-2", sidecar.Files(map[string]string{"app/a.cue": `package app
list: {apiVersion: "v1", kind: "List", items: [for x in ["a", "b"] {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(x)-\(1+1)"}]}`}).Set("EXPRESSION", "list")},
		{"ytt", "ytt", "given", sidecar.Files(map[string]string{
			"app/a.yaml": "#@ load(\"@ytt:data\", \"data\")\n" + testenv.ConfigMap("#@ data.values.name"), "app/values.yaml": "#@data/values\n---\nname: default",
		}).Set("VALUE_name", "given")},
		{"argocd-vault-plugin", "sh", "replaced", sidecar.Files(map[string]string{"app/a.yaml": held})},
		{"argocd-vault-plugin-kustomize", "sh", "replaced", sidecar.Files(map[string]string{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": held})},
		{"argocd-vault-plugin-helm", "sh", "replaced-set", sidecar.Files(map[string]string{
			"app/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "app/templates/a.yaml": testenv.ConfigMap("{{ .Values.a }}-{{ .Values.b }}"),
		}).Set("HELM_VALUES", "a: <path:a#b>").Set("HELM_ARGS", "--set b=set")},
	} {
		t.Run(c.plugin, func(t *testing.T) {
			testenv.Need(t, c.program)
			named(c.plugin).Want(t, c.app, c.want)
		})
	}
	named("argocd-lovely-plugin").WantError(t, kustomization.Set("LOVELY_PLUGINS", "cat"), "SLIPWAY_ALLOW_BUILD")
}
