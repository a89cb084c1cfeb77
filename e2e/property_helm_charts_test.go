package e2e

import (
	"fmt"
	"path"
	"strings"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

// chartWriter draws a small chart in app/, and a user's values in user.yaml.
type chartWriter struct {
	*rapid.T
	files map[string]string
	// nullsIn, if set, is the only values file that may hold nulls.
	nullsIn string
	// plainBreaks keeps white space from the end of a document that "---" follows.
	plainBreaks bool
}

func (w *chartWriter) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.T, "choice")
}

// oneIn is true about once in n times. It shrinks to false.
func (w *chartWriter) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(w.T, "chance") == n }

// save writes a file as some editor would.
func (w *chartWriter) save(name, text string) {
	if w.oneIn(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if w.oneIn(8) {
		text = "\ufeff" + text
	}
	w.files[name] = text
}

// word is a scalar that YAML's versions, or its parsers, may read differently.
func (w *chartWriter) word() string {
	return w.pick("1", "text", "true", "false", "yes", "no", "on", "Off", "y", "0755", "0o17", "0x1F", "1_000", "1e3", "1.10",
		"12345678", "9007199254740993", "12:30", "2001-12-14", `"007"`, "''", "[]", "{}", "[1, no]", "café")
}

// block is a block scalar for a key at that indent.
func (w *chartWriter) block(indent string, plain bool) string {
	if plain {
		return w.pick("|", "|-", ">") + "\n" + indent + "  one\n" + indent + "  two\n"
	}
	return w.pick("|", "|-", "|+", ">", ">+") + "\n" + indent + "  one\n" + indent + "  two" + w.pick("\n", "  \n", "\n\n\n", "\t\n")
}

// valueMap draws from few keys, so that the layers of values often collide.
func (w *chartWriter) valueMap(file, indent string, depth int) string {
	var text string
	for _, key := range []string{"a", "b", "on"} {
		switch kind := w.pick("word", "map", "null", "absent", "map", "block"); {
		case kind == "absent":
		case kind == "map" && depth > 0:
			text += indent + key + ":\n" + w.valueMap(file, indent+"  ", depth-1)
		case kind == "null" && (w.nullsIn == "" || w.nullsIn == file):
			text += indent + key + ":" + w.pick(" null", " ~", "") + "\n"
		case kind == "block":
			text += indent + key + ": " + w.block(indent, false)
		default:
			text += indent + key + ": " + w.word() + "\n"
		}
	}
	if text == "" {
		return indent + "c: 1\n"
	}
	return text
}

func (w *chartWriter) values(file string, subcharts []string) {
	document := func() string {
		text := w.valueMap(file, "", 2)
		for _, key := range append([]string{"global", "shared"}, subcharts...) {
			if w.oneIn(2) {
				text += key + ":\n" + w.valueMap(file, "  ", 1)
				if w.oneIn(3) {
					text += "  enabled: " + w.pick("true", "false", "no", `"false"`) + "\n"
				}
			}
		}
		if w.oneIn(3) {
			text += "tags: {extra: " + w.pick("true", "false", "off") + "}\n"
		}
		if w.oneIn(3) {
			text += "exports:\n  data:\n" + w.valueMap(file, "    ", 1)
		}
		return text
	}
	text := w.pick("", "", "---\n", "# Values.\n") + document()
	if w.oneIn(4) {
		text += w.pick("---\n", "--- # More.\n", "---\n---\n") + document()
	}
	if w.oneIn(12) {
		text = " stray: 1\n" + text
	}
	w.save(file, text)
}

// chart writes a chart and its subcharts, and returns the names that they go by.
func (w *chartWriter) chart(dir string, depth int) (subcharts []string) {
	var dependencies string
	for _, name := range []string{"db", "cache"}[:depth] {
		if w.oneIn(3) {
			continue
		}
		w.chart(path.Join(dir, "charts", name), depth-1)
		switch w.pick("listed", "alias", "twice", "unlisted") {
		case "listed":
			subcharts, dependencies = append(subcharts, name), dependencies+w.dependency(name, "")
		case "alias":
			subcharts, dependencies = append(subcharts, name+"2"), dependencies+w.dependency(name, name+"2")
		case "twice":
			subcharts, dependencies = append(subcharts, name, name+"2"), dependencies+w.dependency(name, "")+w.dependency(name, name+"2")
		default:
			subcharts = append(subcharts, name)
		}
	}
	metadata := chartFile(path.Base(dir)) + "appVersion: " + w.pick("1.10", "v2", "yes", `""`) + "\n"
	if dependencies != "" {
		metadata += "dependencies:\n" + dependencies
	}
	w.save(dir+"/Chart.yaml", metadata)
	w.values(dir+"/values.yaml", subcharts)
	w.templates(dir)
	return subcharts
}

func (w *chartWriter) dependency(name, alias string) string {
	text := fmt.Sprintf("- name: %s\n  version: %s\n", name, w.pick("1.0.0", "1.x", "1.x", "1.x", "2.x"))
	if alias != "" {
		text, name = text+"  alias: "+alias+"\n", alias
	}
	return text + w.pick("", "  condition: "+name+".enabled\n", "  condition: absent.enabled,global.enabled\n") +
		w.pick("", "  tags: [extra]\n") +
		w.pick("", "  import-values: [data]\n", "  import-values: [{child: shared, parent: a}]\n", "  import-values: [{child: shared, parent: .}]\n")
}

// objectName is different in each template of each use of a chart.
const objectName = `t{{ .Template.Name | adler32sum }}`

func (w *chartWriter) templates(dir string) {
	w.save(dir+"/templates/values.yaml", testenv.ConfigMap(objectName)+`data:
  values: {{ toJson .Values | quote }}
  chart: {{ .Chart.Name }} {{ .Chart.AppVersion }} {{ .Chart.IsRoot }} {{ len .Chart.Dependencies }}
  bytes: {{ include (print .Template.BasePath "/more.yaml") . | b64enc | quote }}
  file: {{ .Files.Get "crds/a.yaml" | b64enc | quote }}
`)
	more := w.pick("", "---\n", "\n\n", "# Nothing.\n---\n")
	for i := range rapid.IntRange(1, 3).Draw(w.T, "documents") {
		if i > 0 {
			more += w.pick("---\n", "--- # Next.\n", "---\n---\n", "---\n\n")
		}
		more += fmt.Sprintf("apiVersion: example.org/v1\nkind: %s\nmetadata:\n  name: %s-%d\n", w.pick("Widget", "Gadget"), objectName, i)
		if w.oneIn(4) {
			more += "  annotations: {helm.sh/hook: " + w.pick("test", "post-install", "crd-install", "null") + "}\n"
		}
		more += "spec:\n  word: " + w.word() + "\n  copy: {{- toYaml .Values.b | nindent 4 }}\n  text: " + w.block("  ", w.plainBreaks)
	}
	w.save(dir+"/templates/more.yaml", more)
	if w.oneIn(3) {
		name := "crd-" + strings.ReplaceAll(dir, "/", "-")
		w.save(dir+"/crds/a.yaml", testenv.ConfigMap(name)+"data:\n  text: "+w.block("  ", false))
	}
	if w.oneIn(4) {
		w.save(dir+"/templates/NOTES.txt", "<<<<<<< ours\nOne.\n=======\nTwo.\n>>>>>>> theirs\n")
	}
}

// hazard adds something that may make Helm refuse the chart.
func (w *chartWriter) hazard() {
	switch w.pick("required", "schema", "field", "yaml") {
	case "required":
		w.save("app/templates/hazard.yaml", `{{ $_ := required "set a" .Values.a }}`)
	case "schema":
		w.save("app/values.schema.json", `{"required": ["a"], "properties": {"b": {"type": ["object", "number"]}}}`)
	case "field":
		w.save("app/templates/hazard.yaml", `{{ $_ := .Values.a.b.a }}`)
	default:
		w.save("app/templates/hazard.yaml", "{{ if .Values.a }}a: b: c{{ end }}")
	}
}
