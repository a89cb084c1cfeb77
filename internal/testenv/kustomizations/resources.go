package kustomizations

import (
	"fmt"
	"strings"
)

// words are strings to YAML 1.2, and most are something else to YAML 1.1.
var words = []string{"plain", "on", "off", "yes", "No", "y", "'on'", `"7"`, "12:30", "é世", "a b", "'x: y'", "="}

// scalars may be of any type.
var scalars = append([]string{
	"1", "0", "true", "null", "~", "0644", "0o17", "0x1F", "1e3", "1.0", "1_000", "10000000", "9007199254740993", "2024-01-02", "2024-01-02T03:04:05Z", `""`,
}, words...)

// texts are block scalars, for a key that is indented by two spaces.
var texts = []string{
	"|\n    one\n    two", "|-\n    trailing  \n    \ttab", "|+\n    kept\n", ">\n    folded\n      indented\n    back\n\n    more", ">-\n    one\n    line",
}

func (d *drawing) scalar() string { return pick(d, scalars...) }

func (d *drawing) word() string {
	if d.simple() {
		return words[0]
	}
	return pick(d, words...)
}

func (l *layer) addResources() {
	for range 1 + l.upTo(1) {
		var docs []string
		for range 1 + l.upTo(2) {
			docs = append(docs, l.resource())
		}
		text := pick(l.drawing, "", "---\n", "# A comment.\n---\n") + strings.Join(docs, pick(l.drawing, "---\n", "--- # next\n", "---\n# nothing\n---\n", "...\n---\n"))
		if l.chance(10) {
			text = "apiVersion: v1\nkind: List\nitems:\n"
			for _, doc := range docs {
				text += "- " + indent(doc)[2:]
			}
		}
		l.add("resources", l.save(l.newName("objects")+".yaml", text))
	}
	if l.chance(8) {
		name := l.newName("json")
		l.objects = append(l.objects, object{"v1", "ConfigMap", name})
		text := fmt.Sprintf("{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": %q}, \"data\": {\"a\": \"on\"}\n}\n", name)
		l.add("resources", l.save(name+".json", text))
	}
}

func (l *layer) resource() string {
	o := pick(l.drawing,
		object{"toys.example/v1", "Toy", "toy"}, object{"apps/v1", "Deployment", "web"}, object{"v1", "ConfigMap", "settings"},
		object{"v1", "Service", "service"}, object{"rbac.authorization.k8s.io/v1", "ClusterRole", "role"},
	)
	o.name = l.newName(o.name)
	if len(l.objects) > 0 && l.chance(64) && !l.simple() {
		o = pick(l.drawing, l.objects...)
	}
	l.objects = append(l.objects, o)
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", o.apiVersion, o.kind, o.name)
	if l.chance(3) && !l.simple() {
		text += fmt.Sprintf("  labels: {tier: %s}\n", pick(l.drawing, "web", "on", "'7'", "no"))
	}
	if l.chance(4) {
		text += "  annotations:\n    note: " + l.word() + "\n"
	}
	return text + l.body(o)
}

func (l *layer) body(o object) string {
	switch o.kind {
	case "Toy":
		return fmt.Sprintf("spec:\n  first: &%[1]s {a: 1}\n  second: %[2]s\n  value: %[3]s\n  list:\n  - %[4]s\n  text: %[5]s\n",
			o.name, pick(l.drawing, "*"+o.name, "{<<: *"+o.name+", b: 2}", "{}"), l.scalar(), pick(l.drawing, words...), pick(l.drawing, texts...))
	case "ConfigMap":
		return fmt.Sprintf("data:\n  a: %s\n  text: %s\n", l.word(), pick(l.drawing, texts...))
	case "Service":
		return "spec:\n  selector: {app: web}\n  ports: [{name: http, port: 80}]\n"
	case "Deployment":
		text := "spec:\n  selector:\n    matchLabels: {app: web}\n  template:\n    metadata:\n      labels: {app: web}\n    spec:\n      containers:\n" +
			"      - name: main\n        image: " + pick(l.drawing, "web", "web:1", "registry.example:5000/db:2") + "\n"
		if maps := l.ofKind("ConfigMap"); len(maps) > 0 {
			text += "        envFrom: [{configMapRef: {name: " + pick(l.drawing, maps...).name + "}}]\n"
		}
		return text
	}
	return "rules: []\n"
}

func (l *layer) addGenerators() {
	before := *l
	for range l.upTo(2) {
		kind := pick(l.drawing, "ConfigMap", "Secret")
		name, entry := l.newName("made"), ""
		if earlier := before.ofKind(kind); len(earlier) > 0 && l.chance(3) {
			name = pick(l.drawing, earlier...).name
			entry = "behavior: " + pick(l.drawing, "merge", "replace") + "\n"
		} else {
			l.objects = append(l.objects, object{"v1", kind, name})
		}
		entry += l.sources()
		if l.chance(8) && !l.simple() {
			config := fmt.Sprintf("apiVersion: builtin\nkind: %sGenerator\nmetadata: {name: %s}\n%s", kind, name, entry)
			l.add("generators", l.save(l.newName("generator")+".yaml", config))
		} else {
			l.add(map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[kind], "name: "+name+"\n"+entry)
		}
	}
	if l.chance(8) {
		l.set("generatorOptions: {disableNameSuffixHash: %t, labels: {made: 'yes'}}", l.chance(2))
	}
}

func (l *layer) sources() string {
	text := "literals:\n- a=" + pick(l.drawing, "1", "on", `"quoted"`, "é <&>", "x=y", "") + "\n"
	var files []string
	if l.chance(2) {
		env := l.save(l.newName("vars")+".env", pick(l.drawing, "B=2\n", "# A comment.\n\n  B='two' \nC\n", "B=a\rb\nC=3\n", "B=last"))
		text += "envs: [" + env + "]\n"
		if l.chance(3) {
			files = append(files, env)
		}
	}
	if l.chance(2) {
		files = append(files, l.save(l.newName("file")+".txt", pick(l.drawing, "one\ntwo\n", "", "\xff\x00\xfe", "a\rb\r", "<<<<<<< a\n>>>>>>> b\n")))
	}
	if resources := l.lists["resources"]; l.chance(3) {
		files = append(files, "copy="+resources[len(resources)-1])
	}
	return text + "files: [" + strings.Join(files, ", ") + "]\n"
}
