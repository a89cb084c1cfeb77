package reach

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func TestReach(t *testing.T) {
	const own = "repoURL: own"
	app := func(spec string) string { return "{kind: Application, spec: {" + spec + "}}" }
	set := func(generator, source string) string {
		return "{kind: ApplicationSet, spec: {generators: [" + generator + "], template: {spec: {source: {" + own + ", " + source + "}}}}}"
	}
	files := memory.Tree{
		"README.md":                  "Text.",
		"overlay/kustomization.yaml": "resources:\n- ../base\n- ../gone.yaml # as in ../docs/a.md",
		"overlay/a.yaml":             "metadata: {name: a}\ndata: {range: 1 .. 9, path: docs}", "overlay/README.md": "See ../docs/a.md.",
		"base/kustomization.yaml": "apiVersion: apps/v1\ncomponents: [../parts/tls]", "parts/tls/a.yaml": "a: b", "parts/other/a.yaml": "a: b",
		"docs/a.md": "Text.", "env/prod.yaml": "a: b", "chart/values.yaml": "ingress: {path: /}",
		"tanka/dev/main.jsonnet": "import 'k/all.libsonnet'", "lib/k/all.libsonnet": "import 'more.libsonnet'", "lib/k/more.libsonnet": "{}",
		"script/make.sh":     "ROOT=${DIR}/..\nhelm template $ROOT/parts/tls -f \"${ROOT}/env/prod.yaml\"",
		"parent/values.yaml": "apps:\n- path: chart",
	}
	names := []string{"README.md", "gone.yaml", "base/new.yaml", "parts/tls/a.yaml", "parts/other/a.yaml", "docs/a.md", "env/prod.yaml",
		"chart/values.yaml", "lib/k/more.libsonnet"}
	for name, c := range map[string]struct{ definition, want string }{
		"bases, at any depth": {app("source: {" + own + ", path: overlay}"), "gone.yaml base/new.yaml parts/tls/a.yaml"},
		"another repository":  {app("source: {repoURL: other, path: overlay}"), ""},
		"values files": {app("source: {" + own + ", path: chart, helm: {valueFiles: ['secrets://../env/prod.yaml']}}"),
			"env/prod.yaml chart/values.yaml"},
		"a ref":                   {app("sources: [{chart: c, helm: {valueFiles: [$v/env/*.yaml]}}, {" + own + ", ref: v}]"), "env/prod.yaml"},
		"a plugin's variable":     {app("source: {" + own + ", path: absent, plugin: {env: [{value: '-f ../env/prod.yaml'}]}}"), "env/prod.yaml"},
		"a script":                {app("source: {" + own + ", path: script}"), "parts/tls/a.yaml env/prod.yaml"},
		"libraries":               {app("source: {" + own + ", path: tanka/dev}"), "lib/k/more.libsonnet"},
		"the paths of child apps": {app("source: {" + own + ", path: parent}"), "chart/values.yaml"},
		"a parameter":             {set("{clusters: {}}", "path: absent, helm: {valueFiles: ['../env/{{ .name }}.yaml']}"), "env/prod.yaml"},
		"a Git generator": {set("{git: {"+own+", directories: [{path: parts/*}]}}", "path: '{{path}}'"),
			"parts/tls/a.yaml parts/other/a.yaml"},
		"a path from a service": {set("{plugin: {}}", "path: '{{dir}}'"), strings.Join(names, " ")},
		"a directory above a parameter": {set("{clusters: {}}", "path: 'absent/{{name}}', plugin: {env: [{value: '-J ../..'}]}"),
			strings.Join(names, " ")},
		"a directory above a generator's path": {
			set("{git: {"+own+", directories: [{path: parts/*}]}}", "path: '{{path}}', kustomize: {components: [../../]}"),
			strings.Join(names, " "),
		},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := manifest.Parser{}.Documents("app.yaml", []byte(c.definition))
			testenv.Must(t, err)
			paths := PathsOf(manifest.Object{Data: manifest.Fields(documents[0])}, func(url, _ string) bool { return url == "own" })
			found := Search{Tree: files, Removed: map[string]bool{"gone.yaml": true}}.From(paths)
			var got []string
			for _, name := range names {
				if found.Contains(name) {
					got = append(got, name)
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
