package e2e

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func TestStockServer(t *testing.T) {
	server := startRepoServer(t, nil)
	tmp := startStockServer(t, server, pluginYAML(t), "SLIPWAY_ALLOW_BUILD=*", examplePolicy(t))
	repo := commit(t, copyOfExamples(t))

	t.Run("examples", func(t *testing.T) {
		for _, path := range examplePaths(t) {
			t.Run(path, func(t *testing.T) {
				if strings.HasPrefix(path, "autotools") {
					testenv.Need(t, buildTools...)
				}
				local, err := slipwayGenerate(t, repo, path)
				testenv.Must(t, err)
				wantSame(t, server.mustRender(t, app{repo: repo, path: path, source: viaSlipway()}), local)
			})
		}
	})

	t.Run("parameters beat env, which beats the file", func(t *testing.T) {
		env := pluginEnv.pairs(map[string]string{"jsonnet.tlas": "{tier: silver}"})
		parameter := mapParam("jsonnet.tlas", map[string]string{"tier": "bronze"})
		for want, fields := range map[string]message{`"gold"`: nil, `"silver"`: env, `"bronze"`: join(env, parameter)} {
			got := server.mustRender(t, app{repo: repo, path: "jsonnet", source: viaSlipway(fields)})
			wantLeaf(t, got, "ConfigMap/tenant-north", ".data.tier", want)
		}
	})

	t.Run("a build sees plain env", func(t *testing.T) {
		step := `printf '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "%s"}}' "$ARGOCD_APP_NAME-$ARGOCD_ENV_COLOUR"`
		source := viaSlipway(pluginEnv.pairs(map[string]string{"COLOUR": "teal"}), listParam("build.steps", step), flagParam("build.stdout"))
		got := server.mustRender(t, app{repo: newRepo(t, map[string]string{"README": ""}), path: ".", source: source})
		wantSame(t, got, parseObjects(t, testenv.ConfigMap(appName+"-teal")))
	})

	t.Run("an error reaches the UI", func(t *testing.T) {
		_, err := server.manifests(t, app{repo: repo, path: "helm", source: viaSlipway(textParam("helm.relaseName", "web"))})
		wantError(t, err, "did you mean helm.releaseName?")
	})

	t.Run("announcement", func(t *testing.T) {
		form := server.announcement(t, app{repo: repo, path: "helm", source: viaSlipway()})
		if got := string(form["generator"].get(announcedString)); got != "helm" {
			t.Errorf("generator defaults to %q", got)
		}
		if got := string(form["helm.valueFiles"].get(announcedCollection)); got != "array" {
			t.Errorf("helm.valueFiles is announced as %q", got)
		}
		if form["kustomize.images"] != nil {
			t.Error("a chart is offered kustomize.images")
		}
		defaults := map[string]string{}
		for _, entry := range form["helm.parameters"].all(announcedMap) {
			defaults[string(entry.get(entryKey))] = string(entry.get(entryValue))
		}
		if defaults["image.tag"] != "1.4.2" {
			t.Errorf("helm.parameters defaults to %v", defaults)
		}
	})

	wantNothingLeft(t, tmp)
}

func TestDiscovery(t *testing.T) {
	server := startRepoServer(t, nil)
	repo := newRepo(t, map[string]string{
		// Only slipway reads the settings file, and so finds the nested object.
		"asks/slipway.yaml":  "directory: {recurse: true}",
		"asks/top.yaml":      testenv.ConfigMap("top"),
		"asks/sub/deep.yaml": testenv.ConfigMap("deep"),
		// Argo CD lets this through, and slipway would not.
		"plain/nameless.yaml": "apiVersion: v1\nkind: ConfigMap\n",
	})
	asks, plain := app{repo: repo, path: "asks"}, app{repo: repo, path: "plain"}

	t.Run("off", func(t *testing.T) {
		startStockServer(t, server, pluginYAML(t))
		wantSame(t, server.mustRender(t, asks), parseObjects(t, testenv.ConfigMap("top")))
	})
	t.Run("on", func(t *testing.T) {
		startStockServer(t, server, pluginYAML(t)+"  discover: {find: {command: [slipway, discover]}}\n")
		wantLeaf(t, server.mustRender(t, asks), "ConfigMap/deep", ".kind", `"ConfigMap"`)
		wantLeaf(t, server.mustRender(t, plain), "ConfigMap/", ".kind", `"ConfigMap"`)
	})
}
