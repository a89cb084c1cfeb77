package kustomizations

import (
	"fmt"
	"path"
	"strings"
)

// template shows each value and its type, and has text that YAML 1.1 and 1.2 read differently.
const template = `apiVersion: toys.example/v1
kind: Toy
metadata:
  name: %s
%sspec:
  release: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  printed: {{ .Values.a }}
  written: %s
  text: %s
`

// addChart adds a local chart, and one of the ways to inflate it.
func (l *layer) addChart() {
	l.mixed = l.mixed || len(l.lists["generators"]) > 0
	name := l.newName("chart")
	home := pick(l.drawing, "charts", "vendor")
	l.writeChart(path.Join(home, name), name)
	entry := "name: " + name + "\n" + l.release()
	config := "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata: {name: " + name + "}\nchartHome: " + home + "\n" + entry
	switch pick(l.drawing, "helmCharts", "helmCharts", "inline", "file", "directory") {
	case "helmCharts":
		l.set("helmGlobals: {chartHome: %s}", home)
		l.add("helmCharts", entry)
	case "inline":
		l.add("generators", block(config))
	case "file":
		l.add("generators", l.save(name+".yaml", config))
	case "directory":
		dir := l.newLayer(path.Join(l.dir, l.newName("generators")))
		dir.add("resources", dir.save("chart.yaml", config))
		dir.add("patches", "target: {kind: HelmChartInflationGenerator}\npatch: '[{\"op\": \"add\", \"path\": \"/releaseName\", \"value\": \"patched\"}]'")
		dir.finish()
		l.add("generators", path.Base(dir.dir))
	}
}

func (l *layer) writeChart(dir, name string) {
	l.save(path.Join(dir, "Chart.yaml"), "apiVersion: v2\nname: "+name+"\nversion: 1.0.0\n")
	l.save(path.Join(dir, "values.yaml"), l.values())
	var docs []string
	for range 1 + l.upTo(1) {
		o := object{"toys.example/v1", "Toy", l.newName("inflated")}
		metadata := pick(l.drawing, "", "  labels: {tls: off}\n", "  annotations:\n", "  annotations: {helm.sh/hook: pre-install}\n", "  annotations: {helm.sh/hook: test}\n")
		if !strings.Contains(metadata, "hook") {
			l.objects = append(l.objects, o)
		}
		docs = append(docs, fmt.Sprintf(template, o.name, metadata, l.scalar(), pick(l.drawing, texts...)))
	}
	l.save(path.Join(dir, "templates/toys.yaml"), strings.Join(docs, "---\n"))
	if l.chance(3) {
		l.save(path.Join(dir, "crds/crd.yaml"), "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: "+name+".toys.example}\nspec: {default: no}\n")
	}
}

func (l *layer) release() string {
	var text string
	for _, field := range []string{"releaseName: shop", "namespace: own", "includeCRDs: true", "skipTests: true", "skipHooks: true"} {
		if l.chance(3) {
			text += field + "\n"
		}
	}
	if l.chance(2) {
		text += "valuesFile: " + l.save(l.newName("values")+".yaml", l.values()+pick(l.drawing, "", "", "---\nb: second\n")) + "\n"
	}
	if l.chance(3) {
		text += "additionalValuesFiles: [" + l.save(l.newName("values")+".yaml", l.values()) + "]\n"
	}
	if !l.chance(3) {
		text += "valuesInline:\n" + indent(l.values()) + pick(l.drawing, "", "valuesMerge: merge\n", "valuesMerge: override\n", "valuesMerge: replace\n")
	}
	return text
}

func (l *layer) values() string {
	text := pick(l.drawing, "a", "b") + ": " + l.scalar() + "\n"
	if l.chance(2) {
		text += "tls: &tls\n  " + pick(l.drawing, "mode", "port", "on") + ": " + l.scalar() + "\n"
		if l.chance(3) {
			text += l.newName("copy") + ": " + pick(l.drawing, "*tls", "{<<: *tls, more: 1}") + "\n"
		}
	}
	if l.chance(3) {
		text += "list:\n- name: " + l.word() + "\n"
	}
	return text
}
