package e2e

import (
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// showValues is a template that shows what a chart was given.
var showValues = testenv.ConfigMap("{{ .Chart.Name }}") + "data: {values: {{ toJson .Values | quote }}}\n"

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
	"CRLF": {
		"app/Chart.yaml":       chartFile("top"),
		"app/templates/a.yaml": "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\ndata:\r\n  k: |\r\n    one\r\n    two\r\n  end: here\r\n",
	},
}

func TestHelmOracle(t *testing.T) {
	testenv.Need(t, "helm")
	for name, files := range helmOracles {
		t.Run(name, func(t *testing.T) {
			root := testenv.Write(t, t.TempDir(), files)
			got, err := slipwayGenerate(t, root, "app")
			testenv.Must(t, err)
			chart := filepath.Join(root, "app")
			if lacksDependency(chart) {
				testenv.Output(t, chart, helmHome(t), "helm", "dependency", "build", "--skip-refresh")
			}
			want, err := helmTemplate(t, chart)
			testenv.Must(t, err)
			wantSame(t, got, want)

			// A dependency may be an archive by now.
			got, err = slipwayGenerate(t, root, "app")
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
}
