package fleets

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv/memory"
)

// Planted is a repository in which templates pass a secret through chains of functions, into every kind of place.
type Planted struct {
	// shape has a letter or a digit wherever each secret has one.
	shape                         string
	parentTemplate, childTemplate string
	// isNew means that the change adds the app, so that all its objects are shown. Otherwise it edits a field of each.
	isNew bool
}

var (
	secretShapes = []string{
		"aaa", "aaaaaaaaaaaa", "Aa1&aA1<a>a'aa1A", "1111111", `a1a1a1a1-aaaa "aa" \aaaa`, "{\n  \"aaaa\": \"aaaaaaaa\"\n}\n",
		strings.Repeat("aaaaaaa ", 14) + "aaaaaaa",
	}
	keepsAll = []string{
		"upper", "lower", "title", "swapcase", "b64enc", "b32enc", "sha256sum", "sha1sum", "quote", "squote", "toJson", "toYaml", "urlquery",
		"nospace", "repeat 2", "indent 2", "wrap 10", "replace ` ` `_`", "printf `key=%s;`", "splitList `` | join `.`", "list | toYaml",
		"dict `key` | toJson", "dict `key` | toYaml",
	}
	keepsPart = []string{"trunc 12", "trunc -12", "substr 1 20"}
	// places holds templates in which @ stands for the value of a chain.
	places = []string{
		"  field: {{ @ | toJson }}\n",
		"  text: {{ printf \"first = line\\npassword = %s\\nlast = line\" (@) | toJson }}\n",
		"  url: {{ printf `db://admin:%s@host` (@) | toJson }}\n",
		"  k{{ @ | sha256sum }}: public\n",
		"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: n-{{ @ | sha1sum }}}, k{{ @ | sha1sum }}: 1, data: {v: {{ .Values.v }}}}\n",
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: {{ @ | toJson }}, v: {{ .Values.v }}}}\n",
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: n{{ @ | sha1sum }}}, " +
			"spec: {containers: [{name: {{ .Values.v }}, image: {{ @ | toJson }}, args: [--public, {{ @ | toJson }}]}]}}\n",
		"{{ if eq .Values.v `two` }}{{ fail (printf `the value %s is refused` (@)) }}{{ end }}",
	}
)

// Plant draws a repository. If truncates is set, a chain may keep so little of a secret that a few seeds would show that part by chance.
func Plant(t *rapid.T, truncates bool) Planted {
	functions := keepsAll
	if truncates {
		functions = slices.Concat(keepsAll, keepsPart)
	}
	chain := func() string {
		return strings.Join(append([]string{".Values.s | toString"}, rapid.SliceOfN(rapid.SampledFrom(functions), 0, 4).Draw(t, "chain")...),
			" | ")
	}
	template := func() string {
		text := configMap("a", "v: {{ .Values.v }}")
		for _, place := range places {
			if rapid.IntRange(0, 2).Draw(t, "place") == 1 {
				text += strings.ReplaceAll(place, "@ |", chain()+" |")
				text = strings.ReplaceAll(text, "(@)", "("+chain()+")")
			}
		}
		return text
	}
	p := Planted{shape: rapid.SampledFrom(secretShapes).Draw(t, "shape"), isNew: rapid.Bool().Draw(t, "is new")}
	p.parentTemplate, p.childTemplate = template(), template()
	name := rapid.SampledFrom([]string{"child", "child-{{ .Values.s | toString | sha1sum }}"}).Draw(t, "child's name")
	p.parentTemplate += withSource(name, fmt.Sprintf("path: child, helm: {valuesObject: {s: {{ %s | toJson }}, v: {{ .Values.v }}}}", chain()))
	return p
}

// Secret draws a secret of the repository's shape.
func (p Planted) Secret(t *rapid.T) string {
	random := uniform(t, "secret")
	return strings.Map(func(r rune) rune {
		if count, varies := map[rune]int32{'a': 26, 'A': 26, '1': 9}[r]; varies {
			return r + random.Int32N(count)
		}
		return r
	}, p.shape)
}

// Sides returns the repository with a secret, before and after a change that leaves the secret as it is.
func (p Planted) Sides(secret string) (before, after memory.Tree) {
	value := fmt.Sprintf("%q", secret)
	if strings.Trim(p.shape, "1") == "" {
		value = secret // It is a number.
	}
	before = Chart("parent", "s: "+value, p.parentTemplate).With(chartOf("child", "{}", p.childTemplate)).With(memory.Tree{
		Root: ViaSlipway("parent", "parent") + Application("idle", "idle"), "idle/a.yaml": configMap("idle", "k: v"),
		"parent/values.yaml": "v: one",
	})
	after = before.With(memory.Tree{"parent/values.yaml": "v: two"})
	if p.isNew {
		return before.With(memory.Tree{Root: Application("idle", "idle")}), before
	}
	return before, after
}
