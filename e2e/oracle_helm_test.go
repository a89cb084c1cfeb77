package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// showValues is a template that shows what a chart was given.
var showValues = testenv.ConfigMap("{{ .Chart.Name }}") + "data: {values: {{ toJson .Values | quote }}}\n"

const conflict = "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n"

var helmOracles = map[string]map[string]string{
	"subcharts": {
		"app/Chart.yaml": chartFile("top") + `dependencies:
  - {name: db, version: 1.x, alias: first, import-values: [shared, {child: port, parent: imported}]}
  - {name: db, version: 1.x, alias: second, condition: second.enabled}
  - {name: db, version: 1.x, alias: third, tags: [extras]}
  - {name: helpers, version: 1.x}
`,
		"app/values.yaml":                       "global: {zone: a}\nsecond: {enabled: false}\ntags: {extras: true}\nthird: {port: null}\n",
		"app/templates/a.yaml":                  showValues + `  {{ include "helpers.nothing" . }}`,
		"app/charts/db/Chart.yaml":              chartFile("db"),
		"app/charts/db/values.yaml":             "port: {number: 5432}\nexports: {shared: {from: db}}\n",
		"app/charts/db/templates/a.yaml":        showValues,
		"app/charts/db/templates/NOTES.txt":     "not: [yaml",
		"app/charts/helpers/Chart.yaml":         chartFile("helpers") + "type: library\n",
		"app/charts/helpers/templates/_all.tpl": `{{ define "helpers.nothing" }}{{ end }}`,
		"app/charts/unlisted/Chart.yaml":        chartFile("unlisted"),
		"app/charts/unlisted/templates/a.yaml":  showValues,
	},
	"a file dependency": {
		"app/Chart.yaml":      chartFile("top") + "dependencies: [{name: db, version: ^1.0.0, repository: file://../db}]\n",
		"app/values.yaml":     "db: {port: 1}\n",
		"db/Chart.yaml":       chartFile("db"),
		"db/templates/a.yaml": showValues,
		"db/crds/a.yaml":      testenv.ConfigMap("from-crds"),
	},
	"a v1 chart": {
		"app/Chart.yaml":                 "name: top\nversion: 1.0.0\n",
		"app/requirements.yaml":          "dependencies: [{name: db, version: 1.0.0, alias: store}]\n",
		"app/charts/db/Chart.yaml":       "apiVersion: v1\nname: db\nversion: 1.0.0\n",
		"app/charts/db/templates/a.yaml": showValues,
	},
	"files and functions": {
		"app/Chart.yaml":    chartFile("top") + "appVersion: 1.10\n",
		"app/.helmignore":   "*.bak\nprivate/\n",
		"app/values.yaml":   "text: '{{ .Release.Name }}'\n",
		"app/conf/a.ini":    "a=1\r\nb=2\r\n",
		"app/conf/a.bak":    "old",
		"app/private/x.ini": "x",
		"app/templates/a.yaml": testenv.ConfigMap("a") + `data:
  files: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"
  tpl: {{ tpl .Values.text . }}
  lookup: {{ lookup "v1" "Secret" "a" "b" | toJson | quote }}
  where: {{ .Template.Name }} {{ .Template.BasePath }} {{ .Chart.AppVersion }} {{ .Chart.IsRoot }}
  absent: "{{ .Values.absent }}"
  sum: {{ include (print .Template.BasePath "/b.yaml") . | sha256sum }}
  {{- (.Files.Glob "conf/*").AsConfig | nindent 2 }}
`,
		"app/templates/b.yaml": showValues,
	},
	"documents": {
		"app/Chart.yaml":                 chartFile("top"),
		"app/templates/many.yaml":        "---\n# nothing\n---\n" + testenv.ConfigMap("a") + "--- # next\n" + testenv.ConfigMap("b") + "data: {k: one, k: two}\n",
		"app/templates/list.yaml":        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]}",
		"app/templates/d.json":           `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "d"}}`,
		"app/templates/hook.yaml":        testenv.ConfigMap("hook") + "  annotations: {helm.sh/hook: 'post-install, test'}\n",
		"app/templates/unknown.yaml":     testenv.ConfigMap("unknown") + "  annotations: {helm.sh/hook: crd-install}\n",
		"app/templates/_partial.yaml":    testenv.ConfigMap("partial"),
		"app/templates/repeat-one.yaml":  testenv.ConfigMap("repeat") + "data: {k: one}\n",
		"app/templates/repeat-two.yaml":  testenv.ConfigMap("repeat") + "data: {k: two}\n",
		"app/templates/indented.yaml":    "\n  {apiVersion: v1, kind: ConfigMap, metadata: {name: indented}}\n",
		"app/templates/deeper/more.yaml": testenv.ConfigMap("deeper"),
	},
	// A block of text at a document's end takes its newlines from how Helm joins documents.
	"text at the end": {
		"app/Chart.yaml":           chartFile("top"),
		"app/templates/bare.yaml":  testenv.ConfigMap("bare") + "data:\n  k: |\n    text",
		"app/templates/clip.yaml":  testenv.ConfigMap("clip") + "data:\n  k: |\n    text  \n\n\n",
		"app/templates/keep.yaml":  testenv.ConfigMap("keep") + "data:\n  k: |+\n    text\n\n\n",
		"app/templates/split.yaml": testenv.ConfigMap("split") + "data:\n  k: |\n    text\n---\n" + testenv.ConfigMap("z"),
		"app/templates/zhook.yaml": testenv.ConfigMap("hook") + "  annotations: {helm.sh/hook: test}\ndata:\n  k: |+\n    text \n\n",
		"app/crds/a.yaml":          testenv.ConfigMap("crd") + "data:\n  k: |\n    text",
	},
	"text at the very end": {
		"app/Chart.yaml":       chartFile("top"),
		"app/templates/a.yaml": testenv.ConfigMap("a") + "data:\n  k: |\n    text  \n    \n\n",
	},
	"text that never reaches the output": {
		"app/Chart.yaml":              chartFile("top"),
		"app/templates/a.yaml":        testenv.ConfigMap("a") + "{{/* caf\xe9\n" + conflict + "*/}}",
		"app/templates/NOTES.txt":     conflict,
		"app/crds/README.md":          conflict,
		"app/charts/_old/values.yaml": conflict,
		"app/charts/.kept/Chart.yaml": conflict,
		"app/templates/_large.tpl":    "version https://git-lfs.github.com/spec/v1\n",
	},
	"bytes that a template quotes": {
		"app/Chart.yaml":       chartFile("top"),
		"app/crds/a.yaml":      "\ufeffapiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: crd}\r\n",
		"app/templates/_a.tpl": "\ufeff{{ define \"script\" }}one\r\ntwo\rthree\r{{ end }}",
		"app/templates/a.yaml": testenv.ConfigMap("a") + `data: {script: {{ include "script" . | quote }}, crd: {{ .Files.Get "crds/a.yaml" | b64enc }} }`,
	},
	"an alias that charts/ does not satisfy": {
		"app/Chart.yaml":                 chartFile("top") + "dependencies: [{name: db, version: 2.x, alias: store, repository: file://../absent}]\n",
		"app/charts/db/Chart.yaml":       chartFile("db"),
		"app/charts/db/templates/a.yaml": showValues,
	},
	"metadata and capabilities": {
		"app/Chart.yaml": chartFile("top") + `description: d
home: https://example.org
icon: https://example.org/i.png
sources: [s]
keywords: [k]
maintainers: [{name: m, email: m@example.org, url: u}]
annotations: {a: b}
appVersion: v1
kubeVersion: ">=1.0.0"
type: application
deprecated: true
condition: c
tags: t
`,
		"app/templates/a.yaml": testenv.ConfigMap("a") + `data:
  chart: {{ toJson .Chart | quote }}
  release: {{ toJson .Release | quote }}
  kube: {{ toJson .Capabilities.KubeVersion | quote }}
  helm: {{ substr 0 2 .Capabilities.HelmVersion.Version }}
`,
	},
	"CRLF": {
		"app/Chart.yaml":       chartFile("top"),
		"app/templates/a.yaml": "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\ndata:\r\n  k: |\r\n    one\r\n    two\r\n  end: here\r\n",
	},
}

// eachHelm runs a test with Helm 4 and with Helm 3: as the helm on PATH, and as slipway's default.
func eachHelm(t *testing.T, test func(*testing.T)) {
	t.Helper()
	for _, h := range []struct{ version, program string }{{"v4", "helm"}, {"v3", "helm3"}} {
		t.Run(h.version, func(t *testing.T) {
			testenv.Need(t, h.program)
			program, err := exec.LookPath(h.program)
			testenv.Must(t, err)
			bin := t.TempDir()
			testenv.Must(t, os.Symlink(program, filepath.Join(bin, "helm")))
			t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			t.Setenv("SLIPWAY_HELM_VERSION", h.version)
			test(t)
		})
	}
}

func TestHelmOracle(t *testing.T) { eachHelm(t, compareHelmOracles) }

func compareHelmOracles(t *testing.T) {
	for name, files := range helmOracles {
		t.Run(name, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), files)
			got, err := slipwayGenerate(t, root, "app")
			testenv.Must(t, err)
			want := helmAsArgoCD(t, filepath.Join(root, "app"), helmHome(t))
			wantSame(t, got, want)

			// A dependency may be an archive by now.
			got, err = slipwayGenerate(t, root, "app")
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
}

// helmAsArgoCD builds a chart's dependencies only if helm template misses one.
func helmAsArgoCD(t *testing.T, chart string, home []string) objects {
	t.Helper()
	found, err := helmTemplate(t, chart)
	if err != nil && strings.Contains(err.Error(), "missing in charts/ directory") {
		testenv.Output(t, chart, home, "helm", "dependency", "build")
		found, err = helmTemplate(t, chart)
	}
	testenv.Must(t, err)
	return found
}

func TestMissingDependencyReplacesArchives(t *testing.T) {
	eachHelm(t, func(t *testing.T) {
		web, home := remote.Start(t, remote.Options{}), helmHome(t)
		web.Publish("db", "1.9.0", remote.Chart("db", "1.9.0", nil))
		web.Publish("cache", "1.0.0", remote.Chart("cache", "1.0.0", nil))
		metadata := chartFile("top") + fmt.Sprintf(`dependencies:
- {name: db, version: 1.x, repository: %[1]q}
- {name: cache, version: 1.x, repository: %[1]q}
- {name: own, version: 1.x}
`, web.URL)
		base := testenv.Write(t, t.TempDir(), map[string]string{
			"Chart.yaml":                       metadata,
			"charts/own/Chart.yaml":            chartFile("own"),
			"charts/own/templates/a.yaml":      testenv.ConfigMap("own"),
			"charts/unpacked/Chart.yaml":       chartFile("unpacked"),
			"charts/unpacked/templates/a.yaml": testenv.ConfigMap("unpacked"),
			"charts/db-1.0.0.tgz":              string(remote.Chart("db", "1.0.0", nil)),
			"charts/unlisted-1.0.0.tgz":        string(remote.Chart("unlisted", "1.0.0", nil)),
		})
		locked := copyOf(t, base)
		testenv.Output(t, locked, home, "helm", "repo", "add", "test", web.URL)
		testenv.Output(t, locked, home, "helm", "dependency", "update")
		lock := readFile(t, locked+"/Chart.lock")
		web.Publish("db", "1.10.0", remote.Chart("db", "1.10.0", nil))

		for name, c := range map[string]struct {
			files map[string]string
			db    string
		}{
			"locked":       {map[string]string{"Chart.lock": lock}, "db-1.9.0"},
			"no lock":      {nil, "db-1.10.0"},
			"none missing": {map[string]string{"Chart.lock": lock, "charts/cache-1.0.0.tgz": string(remote.Chart("cache", "1.0.0", nil))}, "db-1.0.0"},
		} {
			t.Run(name, func(t *testing.T) {
				dir := testenv.Write(t, copyOf(t, base), c.files)
				got, err := slipwayGenerate(t, dir, ".")
				testenv.Must(t, err)
				wantLeaf(t, got, "ConfigMap/"+c.db, ".kind", `"ConfigMap"`)
				wantSame(t, got, helmAsArgoCD(t, dir, home))
			})
		}
	})
}

func TestRemoteSchemaMatchesHelm(t *testing.T) {
	eachHelm(t, func(t *testing.T) {
		web := remote.Start(t, remote.Options{})
		testenv.Write(t, web.Dir, map[string]string{
			"all.json":   `{"$defs": {"size": {"$ref": "count.json"}}}`,
			"count.json": `{"type": "integer"}`,
		})
		dir := testenv.Write(t, t.TempDir(), map[string]string{
			"Chart.yaml":         chartFile("top"),
			"values.yaml":        "size: 1",
			"values.schema.json": `{"properties": {"size": {"$ref": "` + web.URL + `/all.json#/$defs/size"}}}`,
			"templates/a.yaml":   showValues,
		})
		got, err := slipwayGenerate(t, dir, ".")
		testenv.Must(t, err)
		wantSame(t, got, helmAsArgoCD(t, dir, nil))

		_, err = slipwayGenerate(t, dir, ".", "-p", "helm.parameters=size=big")
		wantError(t, err, "want integer")
		_, err = helmTemplate(t, dir, "--set", "size=big")
		wantError(t, err, "want integer")
	})
}
