package fleets

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv/memory"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

// Generated is a small repository with many kinds of apps. Its words "one" and "true", and its number 1, are there to be edited.
type Generated struct {
	// plain has every file in the clear, and encrypted says how to encrypt some of them.
	plain     memory.Tree
	encrypted map[string]sopsfile.Options
	// ownFiles names the files that belong to one app.
	ownFiles []string
}

// uniform returns a source of choices that are equally likely. rapid itself prefers the first few.
func uniform(t *rapid.T, label string) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, label), rapid.Uint64().Draw(t, label)))
}

// PluginsFile is the file of a Generated repository that defines the plugin "known".
const PluginsFile = "plugins.yaml"

// Only the real Argo CD of a Generated repository has these objects, unless a test gives them.
const (
	OtherPlugin = "{kind: ConfigManagementPlugin, metadata: {name: other}, spec: {generate: {command: [slipway, generate]}}}"
	Cluster     = `{apiVersion: v1, kind: Secret, stringData: {name: prod, server: 'https://prod.example'},
  metadata: {name: prod, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}}`
)

// Files returns the repository's files.
func (g Generated) Files() memory.Tree {
	files := maps.Clone(g.plain)
	for name, options := range g.encrypted {
		if text, exists := files[name]; exists {
			files[name] = options.Encrypt(text)
		}
	}
	return files
}

func configMap(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  %s\n", name, data)
}

func withSource(name, fields string) string {
	return strings.Replace(Application(name, "@"), "path: @", fields, 1)
}

func applicationSet(name, generator, appName, source string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %s, namespace: argocd}
spec:
  generators: [%s]
  template:
    metadata: {name: '%s'}
    spec: {project: default, destination: {name: in-cluster, namespace: '%[3]s'}, source: {repoURL: %q, %s}}
`, name, generator, appName, URL, source)
}

// part is an app's definition, with the files that only that app needs.
type part struct {
	definition string
	files      memory.Tree
}

const chartFile = "{apiVersion: v2, name: c, version: 0.0.2}\n"

func chartOf(dir, values, template string) memory.Tree {
	return memory.Tree{dir + "/Chart.yaml": chartFile, dir + "/values.yaml": values, dir + "/templates/all.yaml": template}
}

func parts() []part {
	withSecrets := func(dir, secrets, template string) part {
		files := chartOf(dir, "v: one\n", template)
		files[dir+"/slipway.yaml"], files[dir+"/secret.yaml"] = "helm: {valueFiles: [secret.yaml]}\n", secrets
		return part{ViaSlipway(dir, dir), files}
	}
	overlay := func(dir string) memory.Tree {
		return memory.Tree{dir + "/kustomization.yaml": "resources: [../base]\nnameSuffix: -one\n"}
	}
	const printsValue = "k: '{{ .Values.v }}'\n  l: one"
	return []part{
		{Application("plain", "plain"), memory.Tree{"plain/a.yaml": configMap("a", "k: one"), "plain/below/b.yaml": configMap("b", "k: one")}},
		{Application("overlay", "overlay"), overlay("overlay")},
		{withSource("chart", "path: chart, helm: {valueFiles: [../env/prod.yaml]}"), nil},
		{withSource("inline", "path: chart, helm: {valuesObject: {v: one}}"), nil},
		{strings.Replace(Application("sources", "@"), fmt.Sprintf("source: {repoURL: %q, path: @}", URL),
			fmt.Sprintf("sources: [{repoURL: %q, path: chart, helm: {valueFiles: [$v/env/*.yaml]}}, {repoURL: %[1]q, ref: v}]", URL), 1), nil},
		{Application("random", "random"),
			chartOf("random", "v: one\n", configMap("r", "text: |\n    {{ randAlphaNum 9 }}\n    {{ .Values.v }}"))},
		{withSource("known", "path: chart, plugin: {name: known}"), nil},
		{withSource("other", "path: other, plugin: {name: other}"), overlay("other")},
		{Application("broken", "broken"),
			memory.Tree{"broken/kustomization.yaml": "resources: [../base, one.yaml]\n", "broken/two.yaml": configMap("t", "k: one")}},
		{ViaSlipway("sealed", "sealed"), memory.Tree{
			"sealed/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: one}\nstringData: {password: one}\n",
			"sealed/a.yaml":      configMap("a", "k: one"),
		}},
		withSecrets("password", "password: one\nunused: one\n", configMap("p", printsValue+"\n  url: 'db://{{ .Values.password }}@one'")),
		withSecrets("flag", "external: false\npublic: true\n", configMap("f", printsValue)+
			"{{ if not .Values.external }}\n"+configMap("db", "k: one")+"{{ end }}{{ if .Values.public }}\n"+configMap("in", "k: one")+"{{ end }}"),
		withSecrets("count", "replicas: 1\n",
			configMap("c", printsValue)+"{{ if gt (int .Values.replicas) 5 }}\n"+configMap("many", "k: one")+"{{ end }}"),
		withSecrets("mode", "mode: one\n", configMap("m", printsValue)+"{{ if ne .Values.mode `one` }}\n"+configMap("odd", "k: one")+"{{ end }}"),
		withSecrets("parent", "token: one\n",
			withSource("child", "path: chart, helm: {valuesObject: {v: '{{ .Values.token }}-{{ .Values.v }}'}}")),
		{applicationSet("list", "{list: {elements: [{e: one}, {e: six}]}}", "list-{{e}}", "path: base"), nil},
		{applicationSet("dirs", fmt.Sprintf("{git: {repoURL: %q, directories: [{path: teams/*}]}}", URL), "team-{{path.basename}}",
			"path: '{{path}}'"),
			memory.Tree{"teams/a/a.yaml": configMap("a", "k: one"), "teams/b/b.yaml": configMap("b", "k: one")}},
		{applicationSet("files", fmt.Sprintf("{git: {repoURL: %q, files: [{path: tenants/*.yaml}]}}", URL), "tenant-{{name}}", "path: base"),
			memory.Tree{"tenants/a.yaml": "name: one\nunused: one\n"}},
		{applicationSet("clusters", "{clusters: {}}", "on-{{name}}",
			"path: chart, helm: {ignoreMissingValueFiles: true, valueFiles: ['../clusters/{{name}}.yaml']}"),
			memory.Tree{"clusters/prod.yaml": "v: one\n"}},
	}
}

// Generate draws a repository. Some of its apps are in Root, and the others are the children of an app there.
func Generate(t *rapid.T) Generated {
	g := Generated{encrypted: map[string]sopsfile.Options{}}
	g.plain = chartOf("chart", "v: default\nunused: one\n", configMap("c", "k: '{{ .Values.v }}'\n  l: one")).With(memory.Tree{
		Root: Application("top", "apps"), "apps/keep.yaml": configMap("keep", "k: one"), "README.md": "Text number one.\n",
		"base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": configMap("a", "k: one"), "env/prod.yaml": "v: one\n",
		PluginsFile: "{kind: ConfigManagementPlugin, metadata: {name: known}, " +
			"spec: {generate: {command: [slipway, generate, -p, helm.parameters=v=one]}}}\n",
	})
	all := parts()
	for _, i := range uniform(t, "apps").Perm(len(all))[:rapid.IntRange(1, 4).Draw(t, "count")] {
		file := rapid.SampledFrom([]string{Root, fmt.Sprintf("apps/%d.yaml", i)}).Draw(t, "defined in")
		g.plain[file] += all[i].definition
		maps.Copy(g.plain, all[i].files)
		g.ownFiles = append(g.ownFiles, slices.Sorted(maps.Keys(all[i].files))...)
	}
	for name := range g.plain {
		if path.Base(name) == "secret.yaml" {
			g.encrypted[name] = sopsfile.Options{}
		}
	}
	if rapid.Bool().Draw(t, "only the Secret's data is encrypted") {
		g.encrypted["sealed/secret.yaml"] = sopsfile.Options{Keys: sopsfile.SecretKeys}
	}
	return g
}

var (
	editable = regexp.MustCompile(`\b(one|true|false)\b|: 1\b`)
	edited   = map[string]string{"one": "two", "true": "false", "false": "true", ": 1": ": 9"}
)

// Edit draws a repository that differs in one file.
func (g Generated) Edit(t *rapid.T) Generated {
	after := Generated{plain: maps.Clone(g.plain), encrypted: maps.Clone(g.encrypted)}
	// Any file may be edited, but an app's own templates and secrets are the most likely.
	names := slices.Sorted(maps.Keys(g.plain))
	for _, name := range g.ownFiles {
		if base := path.Base(name); base != "Chart.yaml" && base != "slipway.yaml" {
			names = append(names, name, name, name, name)
		}
	}
	random := uniform(t, "edit")
	name := names[random.IntN(len(names))]
	text := g.plain[name]
	options, isEncrypted := g.encrypted[name]
	places := editable.FindAllStringIndex(text, -1)
	edits := []string{"word", "word", "word", "nothing", "add", "remove", "break"}
	edit := edits[random.IntN(len(edits))]
	t.Logf("the edit of %s is: %s", name, edit)
	switch {
	case edit == "word" && len(places) > 0:
		at := places[random.IntN(len(places))]
		after.plain[name] = text[:at[0]] + edited[text[at[0]:at[1]]] + text[at[1]:]
	case edit == "remove" && name != PluginsFile:
		delete(after.plain, name)
	case edit == "add" && isEncrypted:
		after.plain[name] += "v: encrypted\n"
	case edit == "add":
		after.plain[path.Join(path.Dir(name), "new.yaml")] = configMap("new", "k: one")
	case isEncrypted:
		options.Rotation++
		after.encrypted[name] = options
	case edit == "break" && name != PluginsFile:
		after.plain[name] += "\nkey: [\n"
	default:
		after.plain[name] += "\n# A comment.\n"
	}
	return after
}
