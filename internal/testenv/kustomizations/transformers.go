package kustomizations

import (
	"fmt"
	"strings"
)

func (l *layer) addTransformers() {
	for _, field := range []string{
		"namespace: " + l.newName("space"),
		"namePrefix: " + l.newName("p") + "-",
		"nameSuffix: -" + l.newName("s"),
		"commonAnnotations: {day: 2024-01-02, word: 'on'}",
		"images: [{name: web, newTag: '2'}, {name: 'registry.example:5000/db', newName: db}]",
	} {
		if l.chance(4) {
			l.set("%s", field)
		}
	}
	if l.chance(4) {
		l.add("labels", fmt.Sprintf("{pairs: {team: 'no'}, includeSelectors: %t, includeTemplates: %t}", l.chance(2), l.chance(2)))
	}
	if deployments := l.ofKind("Deployment"); len(deployments) > 0 && l.chance(4) {
		l.add("replicas", fmt.Sprintf("{name: %s, count: %d}", pick(l.drawing, deployments...).name, l.upTo(2)))
	}
	for range l.upTo(2) {
		l.addPatch()
	}
	if l.chance(4) && !l.simple() {
		l.addReplacement()
	}
}

func (l *layer) addPatch() {
	o := pick(l.drawing, l.objects...)
	if l.chance(64) {
		o.name = "absent"
	}
	target := fmt.Sprintf("target: {kind: %s, name: %s}\n", o.kind, o.name)
	var patch string
	if l.chance(3) {
		patch = pick(l.drawing,
			"- op: add\n  path: /extra\n  value: "+l.scalar()+"\n",
			`[{"op": "add", "path": "/metadata/annotations", "value": {"only": "this"}}]`+"\n",
			"- {op: add, path: /metadata/labels, value: {patched: 'on'}}\n",
		)
	} else {
		patch = fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  annotations:\n    patched: %s\n", o.apiVersion, o.kind, o.name, l.word())
		if o.kind == "Deployment" {
			patch += "spec:\n  template:\n    spec:\n      containers: [{name: " + pick(l.drawing, "main", "side") + ", image: web}]\n"
		}
		if l.chance(2) {
			target = ""
		}
	}
	if l.simple() {
		patch = strings.ReplaceAll(patch, "annotations", "labels")
	}
	if l.chance(2) {
		l.add("patches", target+"path: "+l.save(l.newName("patch")+".yaml", patch))
	} else {
		l.add("patches", target+"patch: "+block(patch))
	}
}

func (l *layer) addReplacement() {
	from, to := pick(l.drawing, l.objects...), pick(l.drawing, l.objects...)
	text := fmt.Sprintf("source: {kind: %s, name: %s}\ntargets:\n- select: {kind: %s}\n  fieldPaths: [metadata.annotations.copied]\n  options: {create: true}\n", from.kind, from.name, to.kind)
	if l.chance(2) {
		text = "path: " + l.save(l.newName("replacement")+".yaml", text)
	}
	l.add("replacements", text)
}
