package e2e

import "github.com/slipway/slipway/internal/testenv"

func jsonnetConfigMap(data string) string {
	return "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'jsonnet'}, data: {value: std.toString(" + data + ")}}"
}

var directoryFiles = map[string]string{
	"app/a.yaml":            "---\n" + testenv.ConfigMap("a") + "---\n# nothing\n---\n" + testenv.ConfigMap("a2"),
	"app/b.yml":             "apiVersion: toys.example/v1\nkind: Toy\nmetadata: {name: b}\nspec: {on: yes, mode: 0644, big: 9007199254740993, day: 2024-01-02, ratio: 1.0, none: ~}\n",
	"app/c.json":            `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}]}`,
	"app/d.jsonnet":         "[" + jsonnetConfigMap("1e3") + ", null]",
	"app/e.manifest":        testenv.ConfigMap("e"),
	"app/.hidden.yaml":      testenv.ConfigMap("hidden"),
	"app/data.yaml":         "just: data\n",
	"app/skipped.yaml":      "# +argocd:skip-file-rendering\n" + testenv.ConfigMap("skipped"),
	"app/sub/f.yaml":        testenv.ConfigMap("f"),
	"app/sub/deep/g.yml":    testenv.ConfigMap("g"),
	"unended/a.yaml":        testenv.ConfigMap("a") + "data:\n  pem: |\n    line",
	"ext/app.jsonnet":       jsonnetConfigMap("[std.extVar('v')]"),
	"tla/app.jsonnet":       "function(v) " + jsonnetConfigMap("[v]"),
	"libs/app.jsonnet":      jsonnetConfigMap("[import 'name.libsonnet', import 'own.libsonnet']"),
	"libs/own.libsonnet":    "'own'",
	"one/name.libsonnet":    "'one'",
	"two/name.libsonnet":    "'two'",
	"two/own.libsonnet":     "'shadowed'",
	"broken/truncated.yaml": testenv.ConfigMap("good") + "---\nkind: [\n",
}

func variableCase(path, setting string, native field, value string, more ...message) parity {
	values := pairs{"v": value}
	return parity{name: setting, path: path, settings: all(mapParam(setting, values)), native: all(directoryJsonnet.of(native.pairs(values, more...)))}
}

var recurse = flagCase("directory.recurse", directoryRecurse, changed)

var directoryCases = []parity{
	{name: "nothing set", expect: unchanged},
	{name: "a broken document", path: "broken", expect: refused("broken/truncated.yaml", `Failed to unmarshal "truncated.yaml"`)},
	{name: "no final newline", path: "unended", expect: changed},
	recurse,
	flagCase("directory.disableExtensionFilter", directoryDisableExtensionFilter, changed),
	textCase("directory.include", directoryInclude, "{a.yaml,*.json}", changed),
	textCase("directory.exclude", directoryExclude, "[a-b].*", changed),
	recurse.with(textCase("directory.include", directoryInclude, "*.yml", changed)),
	recurse.with(textCase("directory.include", directoryInclude, "**/*.yaml", changed)),
	recurse.with(textCase("directory.exclude", directoryExclude, "sub/*", unchanged)),
	recurse.with(textCase("directory.include", directoryInclude, "sub/*", changed)).with(textCase("directory.exclude", directoryExclude, "*/deep/*", changed)),

	{name: "a variable that is not set", path: "ext", expect: refused("Undefined external variable: v", "Undefined external variable: v")},
	variableCase("ext", "jsonnet.extVars", jsonnetExtVars, "1 + $ARGOCD_APP_NAME"),
	variableCase("ext", "jsonnet.extCode", jsonnetExtVars, "{'${ARGOCD_APP_NAMESPACE}': 1 + 1}", entryCode.on()),
	variableCase("tla", "jsonnet.tlas", jsonnetTLAs, "1 + $ARGOCD_APP_NAME"),
	variableCase("tla", "jsonnet.tlaCode", jsonnetTLAs, "{'${ARGOCD_APP_NAMESPACE}': 1 + 1}", entryCode.on()),
	{
		// Argo CD takes these from the root even without the slash.
		name: "jsonnet.libs", path: "libs",
		settings: all(listParam("jsonnet.libs", "/one", "/two")), native: all(directoryJsonnet.of(jsonnetLibs.text("one", "two"))),
	},
}
