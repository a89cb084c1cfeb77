package plugin

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

const generatedMark = "<!-- The rest is generated from plugin/table.go. -->\n"

func golden(t *testing.T, name, want string) {
	t.Helper()
	if *testenv.Update {
		testenv.Must(t, os.WriteFile(name, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s is stale; run: go test ./plugin -update", name)
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	const name = "../docs/settings.md"
	old, err := os.ReadFile(name)
	testenv.Must(t, err)
	page, _, _ := strings.Cut(string(old), generatedMark)
	page += generatedMark
	group := "none yet"
	for _, s := range declared() {
		if s.group() != group {
			group = s.group()
			title := "Any app"
			if group != "" {
				title = "`" + group + "`"
			}
			page += "\n## " + title + "\n\n| Setting | Type | Meaning |\n|---|---|---|\n"
		}
		kind := string(s.shape)
		if len(s.choices) > 0 {
			kind = "`" + strings.Join(s.choices, "`, `") + "`"
		}
		page += fmt.Sprintf("| `%s` | %s | %s |\n", s.name, kind, s.doc)
	}
	golden(t, name, page)
}

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      json.RawMessage    `json:"additionalProperties,omitempty"`
	Defs        map[string]*schema `json:"$defs,omitempty"`
}

func closedObject() *schema {
	return &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: json.RawMessage("false")}
}

func (s *setting) schema() *schema {
	scalars := []string{"string", "number", "boolean"}
	out := &schema{Description: s.doc, Enum: s.choices, Type: scalars}
	switch {
	case s.shape == shapeFlag:
		out.Type = []string{"boolean"}
	case s.shape == shapePairs:
		out.Type, out.Others = []string{"object"}, json.RawMessage(`{"type":["string","number","boolean","null"]}`)
	case s.shape == shapeValues:
		out.Type = []string{"object", "string"}
	case s.shape == shapeList:
		out.Type, out.Items = []string{"array", "string"}, &schema{Type: scalars}
	case s.shape == shapeSources:
		out.Type, out.Items = []string{"array", "string"}, &schema{Ref: "#/$defs/source"}
	case s.shape.isList():
		out.Type, out.Items = []string{"array"}, &schema{Type: []string{"object", "string"}}
	}
	return out
}

func settingsSchema(t *testing.T) string {
	top := closedObject()
	top.Dialect, top.Title = "https://json-schema.org/draft/2020-12/schema", "slipway.yaml"
	for _, s := range declared() {
		top.Properties[s.name] = s.schema()
		if group, field, ok := strings.Cut(s.name, "."); ok {
			if top.Properties[group] == nil {
				top.Properties[group] = closedObject()
			}
			top.Properties[group].Properties[field] = s.schema()
			top.Properties[s.name] = &schema{Description: s.doc}
		}
	}
	source := closedObject()
	source.Type = []string{"object", "string"}
	for name := range top.Properties {
		source.Properties[name] = &schema{Ref: "#/properties/" + name}
	}
	source.Properties["path"] = &schema{Description: "A directory, a file or a glob. The default is the app's own directory.", Type: []string{"string"}}
	top.Defs = map[string]*schema{"source": source}
	text, err := json.MarshalIndent(top, "", "  ")
	testenv.Must(t, err)
	return string(text) + "\n"
}

func TestSchemaIsCurrent(t *testing.T) {
	const name = "../docs/slipway.schema.json"
	golden(t, name, settingsSchema(t))
	compiled, err := jsonschema.NewCompiler().Compile(name)
	testenv.Must(t, err)
	for text, valid := range map[string]bool{
		"helm: {valueFiles: [a.yaml], parameters: {n: 1}, values: {a: {b: c}}}": true,
		"build: {steps: [make, {command: [ls]}]}\nhelm.releaseName: x":          true,
		"helm: {valuesFiles: [a.yaml]}":                                         false,
		"sources: [a, {path: b, helm: {skipCrds: true}}]\nvars: {A: 1}":         true,
		"generator: ksonnet": false,
		"strict: [true]":     false,
	} {
		var doc manifest.Value
		testenv.Must(t, yaml.Unmarshal([]byte(text), &doc))
		assignments, err := parseSettings("slipway.yaml", []byte(text))
		testenv.Must(t, err)
		_, ours := newSettings(assignments)
		if theirs := compiled.Validate(doc); (theirs == nil) != valid || (ours == nil) != valid {
			t.Errorf("%s: want valid=%v; the schema says %v, and slipway %v", text, valid, theirs, ours)
		}
	}
}
