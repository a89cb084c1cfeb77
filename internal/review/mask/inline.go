package mask

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/decoy"
	"github.com/slipway/slipway/internal/manifest"
)

// Inline is a string or a number that an Application hands to its source, such as one of a chart's values.
type Inline struct{ Key, Value string }

// InlineValues returns the inline values of an Application or an ApplicationSet, each once.
func InlineValues(app manifest.Object) (values []Inline) {
	seen := map[Inline]bool{}
	add := func(key string, v manifest.Value) {
		eachLeaf(key, v, func(leaf Inline) {
			if !seen[leaf] {
				seen[leaf], values = true, append(values, leaf)
			}
		})
	}
	spec := app.Data["spec"]
	for _, generator := range manifest.Items(spec, "generators") {
		add("", manifest.Get(generator, "list", "elements"))
	}
	if template := manifest.Get(spec, "template"); template != nil {
		spec = manifest.Get(template, "spec")
	}
	for _, source := range append(slices.Clone(manifest.Items(spec, "sources")), manifest.Get(spec, "source")) {
		add("", manifest.Get(source, "helm", "valuesObject"))
		add("", manifest.Get(source, "helm", "values"))
		for _, patch := range manifest.Items(source, "kustomize", "patches") {
			add("", manifest.Get(patch, "patch"))
		}
		jsonnet := manifest.Get(source, "directory", "jsonnet")
		for _, named := range slices.Concat(
			manifest.Items(source, "helm", "parameters"),
			manifest.Items(source, "plugin", "env"), manifest.Items(source, "plugin", "parameters"),
			manifest.Items(jsonnet, "extVars"), manifest.Items(jsonnet, "tlas"),
		) {
			for _, field := range []string{"value", "string", "map", "array"} {
				add(manifest.Text(named, "name"), manifest.Get(named, field))
			}
		}
	}
	return values
}

// eachLeaf visits each string and number in v. If a string is itself YAML, the leaves of that YAML are visited instead.
func eachLeaf(key string, v manifest.Value, visit func(Inline)) {
	switch v := v.(type) {
	case manifest.Map:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachLeaf(key, v[key], visit)
		}
	case []manifest.Value:
		for _, item := range v {
			eachLeaf(key, item, visit)
		}
	case json.Number:
		visit(Inline{key, string(v)})
	case string:
		if documents := structuresIn(v); documents != nil {
			eachLeaf(key, documents, visit)
		} else if !slices.Contains([]string{"", "true", "false", "null"}, v) && !Has(v) {
			visit(Inline{key, v})
		}
	}
}

// structuresIn returns the documents of a text that is wholly maps and lists in YAML, or nil.
func structuresIn(text string) []manifest.Value {
	if !strings.Contains(text, ":") {
		return nil
	}
	documents, err := manifest.Parser{}.Lenient(nil).Documents("", []byte(text))
	isScalar := func(v manifest.Value) bool { return manifest.Fields(v) == nil && manifest.Items(v) == nil }
	if err != nil || slices.ContainsFunc(documents, isScalar) {
		return nil
	}
	return documents
}

// WithDecoys returns a copy of an Application or an ApplicationSet, with a decoy wherever it spells one of the inline values.
func WithDecoys(app manifest.Object, values []string, maker decoy.Maker) manifest.Object {
	var words []string
	for _, value := range values {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); line != "" {
				words = append(words, regexp.QuoteMeta(strings.ToValidUTF8(line, "")))
			}
		}
	}
	pattern := regexp.MustCompile(strings.Join(words, "|"))
	pattern.Longest()
	app.Data = manifest.Fields(replacer{values, pattern, maker}.definition("", app.Data, false))
	return app
}

type replacer struct {
	values  []string
	pattern *regexp.Regexp
	maker   decoy.Maker
}

// holders are the fields below which an inline value can be, in an Application or in the ApplicationSet that makes it.
var holders = []string{"valuesObject", "values", "patch", "value", "string", "map", "array", "elements", "elementsYaml", "templatePatch"}

func (r replacer) definition(key string, v manifest.Value, isInline bool) manifest.Value {
	isInline = isInline || slices.Contains(holders, key)
	switch v := v.(type) {
	case manifest.Map:
		fields := manifest.Map{}
		for key, item := range v {
			fields[key] = r.definition(key, item, isInline)
		}
		return fields
	case []manifest.Value:
		items := make([]manifest.Value, len(v))
		for i, item := range v {
			items[i] = r.definition("", item, isInline)
		}
		return items
	case json.Number:
		if isInline && slices.Contains(r.values, string(v)) {
			return json.Number(r.maker.Number(string(v)))
		}
	case string:
		if isInline {
			return r.text(v)
		}
	}
	return v
}

func (r replacer) text(text string) string {
	if slices.Contains(r.values, text) {
		return r.maker.Text(text)
	}
	if !strings.ContainsAny(text, ":\n") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range r.pattern.FindAllStringIndex(text, -1) {
		neighbours := text[max(at[0]-1, 0):at[0]] + text[at[1]:min(at[1]+1, len(text))]
		if wordLength(neighbours) == 0 {
			out.WriteString(text[done:at[0]] + r.maker.Text(text[at[0]:at[1]]))
			done = at[1]
		}
	}
	replaced := out.String() + text[done:]
	// YAML may spell a value with escapes, or fold its lines.
	remains := false
	eachLeaf("", structuresIn(replaced), func(leaf Inline) { remains = remains || slices.Contains(r.values, leaf.Value) })
	if remains {
		return r.maker.Text(text)
	}
	return replaced
}
