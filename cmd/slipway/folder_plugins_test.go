package main

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// shellPlugin returns a plugin that asks for the variable TOKEN, and runs a script.
func shellPlugin(name, script string) string {
	const format = "{kind: ConfigManagementPlugin, metadata: {name: %s, annotations: {slipway/env: TOKEN}}, " +
		"spec: {generate: {command: [sh, -c, %q]}}}"
	return fmt.Sprintf(format, name, script)
}

func printsConfigMap(name string) string {
	return `echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `$TOKEN}}"`
}

func pluginConfigMap(name, plugin string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {plugin.yaml: %q}}\n", name, plugin)
}

func TestOnlyTheFlagGivesAPluginGrants(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: p}"), "web/a.txt": "a",
		".slipway/p.yaml": shellPlugin("p", printsConfigMap("folder")),
	})
	f.env = append(f.env, "TOKEN=-token")
	f.generates("folder")
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stderr, `\.slipway/p.yaml: the plugin p gets none of its grants`)
	outside := testenv.Write(t, t.TempDir(), map[string]string{"p.yaml": shellPlugin("p", printsConfigMap("flag"))})
	f.generates("flag-token", "--plugins", outside)
	f.shows(f.run(0, "tree", "--app", "root.yaml", "--plugins", ".slipway").Stderr, "!grants")
}

func TestPluginsThatTheAppsRender(t *testing.T) {
	// The app that needs each plugin comes before the app that renders it, and one plugin renders the other.
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: second}") + application("more", "path: more, plugin: {name: first}") +
			application("install", "path: install"),
		"web/a.txt":        "a",
		"more/a.txt":       pluginConfigMap("more", shellPlugin("second", printsConfigMap("old"))),
		"install/cmp.yaml": pluginConfigMap("argocd-cmp-cm", shellPlugin("first", "cat a.txt")),
	})
	f.env = append(f.env, "TOKEN=-token")
	f.generates("old more argocd-cmp-cm", "--recursive")
	f.shows(f.run(0, "tree", "--app", "root.yaml", "--only", "web").Stdout, "web +plugin second")

	f.write(map[string]string{"more/a.txt": pluginConfigMap("more", shellPlugin("second", printsConfigMap("new")))})
	f.shows(f.diff(1).Stdout, "ConfigMap argocd/new", "!-token")

	// The sidecar may have a program that this machine lacks.
	f.write(map[string]string{"more/a.txt": pluginConfigMap("more", shellPlugin("second", "no-such-program"))})
	f.shows(f.run(0, "tree", "--app", "root.yaml", "--skip-unsupported").Stdout, "the plugin second failed here, outside its sidecar")
	f.diff(2)

	f.write(map[string]string{".slipway/p.yaml": shellPlugin("second", printsConfigMap("stand-in"))})
	f.generates("stand-in more argocd-cmp-cm", "--recursive")
	f.shows(f.diff(1).Stdout, "the change edits the plugin second, but its apps were rendered as .slipway/p.yaml defines it")
}

func TestRenderedPluginsThatAreNotUsed(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: p}") + application("install", "path: install") +
			sentTo("server: 'https://spoke'", application("spoke", "path: spoke")),
		"web/a.txt": "a", "install/a.yaml": cm("a"), "spoke/a.yaml": pluginConfigMap("a", shellPlugin("p", printsConfigMap("spoke"))),
	})
	tree := func() string {
		o := f.run(1, "tree", "--app", "root.yaml")
		return o.Stdout + o.Stderr
	}
	f.shows(tree(), "the plugin p is not slipway")
	f.write(map[string]string{
		"install/a.yaml": pluginConfigMap("a", shellPlugin("p", "true")) + pluginConfigMap("b", shellPlugin("p", ":")),
	})
	f.shows(tree(), "the apps render several plugins named p")
	// The repo-server shows which of the two a sidecar runs.
	f.write(map[string]string{"install/b.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: r}, spec: {template: {spec: {
  containers: [{name: argocd-repo-server, image: argocd},
    {name: p, volumeMounts: [{name: v, subPath: plugin.yaml}, {name: w, subPath: other}]}],
  volumes: [{name: v, configMap: {name: b}}, {name: w, configMap: {name: a}}]}}}}`,
		"install/a.yaml": pluginConfigMap("a", shellPlugin("p", "false")) +
			pluginConfigMap("b", shellPlugin("p", printsConfigMap("mounted"))),
	})
	f.generates("mounted a b r a", "--recursive")
	f.write(map[string]string{"install/a.yaml": pluginConfigMap("a", "{kind: ConfigManagementPlugin, metadata: {name: p}}")})
	f.shows(tree(), "a plugin is not used: install/a.yaml.*it has no spec.generate.command")
}

func TestAPluginSetsVariablesWithNoGrant(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml":              application("web", "path: web, plugin: {name: p}"),
		"web/kustomization.yaml": "resources: [a.yaml]", "web/a.yaml": cm("a"),
		".slipway/p.yaml": `{kind: ConfigManagementPlugin, metadata: {name: p}, spec: {generate: {
  command: [env, "ARGOCD_ENV_LOVELY_KUSTOMIZE_MERGE=namePrefix: eu-", slipway, generate, -p, generator=lovely]}}}`,
	})
	f.generates("eu-a")
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout, "^web +lovely")
}

func TestABuildTakesOverOnlyTheFilesOfTheAppsThatItRenders(t *testing.T) {
	f := newFleet(t, map[string]string{
		"hosted.yaml": application("hosted", "path: hosted, plugin: {name: p}"), "hosted/app.yaml": application("one", "path: web"),
		"built.yaml": application("built", "path: built, plugin: {name: slipway}"), "built/app.yaml": application("two", "path: web"),
		"built/slipway.yaml": "build: {steps: ['sed s/web/other/ app.yaml']}",
		"alone.yaml":         application("alone", "path: web"), "web/a.yaml": cm("a"), "other/a.yaml": cm("b"),
		".slipway/p.yaml": shellPlugin("p", "sed s/web/other/ app.yaml"),
	})
	f.shows(f.run(0, "tree", "--app", ".").Stdout, "^alone", "\nbuilt", "└── two", "\nhosted", "└── one", "5 apps")
}
