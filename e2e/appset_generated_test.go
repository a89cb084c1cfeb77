package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// setMaker writes generators whose parameters overlap, so that every kind of merge happens.
type setMaker struct{ *rand.Rand }

func (m setMaker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m setMaker) leaf(key string, goTemplate bool) string {
	values := []string{"x", "z", `""`}
	if goTemplate {
		values = append(values, "0", "7", "1.5", "false", "true", "[]", "[a]", "{}", "{p: 1}", "{p: {q: r}, s: t}", "null")
	}
	dot := map[bool]string{true: "."}[goTemplate]
	switch m.IntN(5) {
	case 0:
		return fmt.Sprintf(`{git: {repoURL: REPO, revision: HEAD, files: [{path: config/a.json}], pathParamPrefix: %q, values: {v: "{{%sname}}"}}}`, m.oneOf("", key), dot)
	case 1:
		return fmt.Sprintf(`{clusters: {selector: {matchLabels: {env: prod}}, values: {%s: "{{%sserver}}"}}}`, m.oneOf("v", "w"), dot)
	}
	// With Go templates, the controller panics on merging a list's values with another generator's.
	own := map[bool]string{false: "values", true: "more"}[goTemplate]
	var elements []string
	for _, id := range []string{"a", "b"}[:1+m.IntN(2)] {
		elements = append(elements, fmt.Sprintf("{id: one, %s: %s, %s: %s, %s: {%s: %s}}", key, id, m.oneOf("e", "f", "name"), m.oneOf(values...), own, m.oneOf("v", "w"), m.oneOf("x", "z")))
	}
	return "{list: {elements: [" + strings.Join(elements, ", ") + "]}}"
}

func (m setMaker) generator(depth int, key string, goTemplate bool) string {
	if depth == 0 {
		return m.leaf(key, goTemplate)
	}
	kind, second := "matrix: {", key+"2"
	if m.IntN(2) == 0 {
		kind, second = "merge: {mergeKeys: ["+key+"], ", key
	}
	return fmt.Sprintf("{%sgenerators: [%s, %s]}}", kind, m.generator(m.IntN(depth), key, goTemplate), m.generator(m.IntN(depth), second, goTemplate))
}

// generatedSets are the same on every run, as their answers are recorded.
func generatedSets() map[string]appsetCase {
	m, sets := setMaker{rand.New(rand.NewPCG(1, 2))}, map[string]appsetCase{}
	for i := range 60 {
		c := appsetCase{goTemplate, m.generator(2, "k", true), "{{toJson . | sha1sum}}", "{{toJson .}}"}
		if i%3 == 0 {
			c = appsetCase{"", m.generator(1, "k", false), "all", "{{k}} {{k2}} {{e}} {{f}} {{name}} {{values.v}} {{values.w}}"}
			// The name needs each key that tells the elements apart, and no other.
			for _, key := range []string{"k", "k2"} {
				if strings.Contains(c.generators, "one, "+key+": b") {
					c.name += "-{{" + key + "}}"
				}
			}
		}
		sets[fmt.Sprint("generated-", i)] = c
	}
	return sets
}
