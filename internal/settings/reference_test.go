package settings_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/testenv"
)

const generatedMark = "<!-- The rest is generated from the settings' declarations. -->\n"

func golden(t *testing.T, name, want string) {
	t.Helper()
	if *testenv.Update {
		testenv.Must(t, os.WriteFile(name, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s is stale; run: go test ./internal/settings -update", name)
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	const name = "../../docs/settings.md"
	old, err := os.ReadFile(name)
	testenv.Must(t, err)
	page, _, _ := strings.Cut(string(old), generatedMark)
	page += generatedMark
	group := "none yet"
	for _, s := range render.Settings() {
		if settings.Group(s.Name) != group {
			group = settings.Group(s.Name)
			title := "Any app"
			if group != "" {
				title = "`" + group + "`"
			}
			page += "\n## " + title + "\n\n| Setting | Type | Meaning |\n|---|---|---|\n"
		}
		kind := string(s.Type)
		if len(s.Choices) > 0 {
			kind = "`" + strings.Join(s.Choices, "`, `") + "`"
		}
		page += fmt.Sprintf("| `%s` | %s | %s |\n", s.Name, kind, s.Doc)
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

func schemaOf(s settings.Setting) *schema {
	scalars := []string{"string", "number", "boolean"}
	out := &schema{Description: s.Doc, Enum: s.Choices, Type: scalars}
	switch {
	case s.Type == settings.TypeFlag:
		out.Type = []string{"boolean"}
	case s.Type == settings.TypePairs:
		out.Type, out.Others = []string{"object"}, json.RawMessage(`{"type":["string","number","boolean","null"]}`)
	case s.Type == settings.TypeYAML:
		out.Type = []string{"object", "string"}
	case s.Type == settings.TypeList:
		out.Type, out.Items = []string{"array", "string"}, &schema{Type: scalars}
	case s.Type == settings.TypeSources:
		out.Type, out.Items = []string{"array", "string"}, &schema{Ref: "#/$defs/source"}
	case strings.HasPrefix(string(s.Type), "list"):
		out.Type, out.Items = []string{"array"}, &schema{Type: []string{"object", "string"}}
	}
	return out
}

func settingsSchema(t *testing.T) string {
	top := closedObject()
	top.Dialect, top.Title = "https://json-schema.org/draft/2020-12/schema", "slipway.yaml"
	for _, s := range render.Settings() {
		top.Properties[s.Name] = schemaOf(s)
		if group, field, ok := strings.Cut(s.Name, "."); ok {
			if top.Properties[group] == nil {
				top.Properties[group] = closedObject()
			}
			top.Properties[group].Properties[field] = schemaOf(s)
			top.Properties[s.Name] = &schema{Description: s.Doc}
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
	const name = "../../docs/slipway.schema.json"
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
		assignments, err := render.Settings().FromFile(manifest.Parser{}, "slipway.yaml", []byte(text))
		testenv.Must(t, err)
		ours := apply(assignments)
		if theirs := compiled.Validate(doc); (theirs == nil) != valid || (ours == nil) != valid {
			t.Errorf("%s: want valid=%v; the schema says %v, and slipway %v", text, valid, theirs, ours)
		}
	}
}

func apply(assignments []settings.Assignment) error {
	table := render.Settings()
	for _, a := range assignments {
		if _, _, err := table.Apply(a); err != nil {
			return err
		}
	}
	return nil
}
