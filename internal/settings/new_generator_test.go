package settings_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/testenv"
)

// notes is the generator that docs/development.md shows.
type notes struct{ name string }

var notesSpec = generators.Spec{Name: "notes", New: func() generators.Generator { return &notes{name: "notes"} }}

func (n *notes) Settings() settings.Table {
	return settings.Table{settings.Text("notes.name", &n.name, "The ConfigMap's name.")}
}

func (n *notes) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence == generators.Marker && in.Has("notes.txt") {
		return "there is notes.txt", nil
	}
	return "", nil
}

func (n *notes) Generate(_ context.Context, in *generators.Input) ([]manifest.Object, error) {
	text, err := in.Repo.ReadFile(in.Path("notes.txt"))
	return []manifest.Object{{Source: in.Path("notes.txt"), Data: manifest.Map{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": manifest.Map{"name": n.name}, "data": manifest.Map{"text": string(text)},
	}}}, err
}

func TestAGeneratorIsOneLineInTheList(t *testing.T) {
	builtIn := all.Generators
	t.Cleanup(func() { all.Generators = builtIn })
	all.Generators = append(slices.Clip(builtIn), notesSpec)

	root := testenv.Write(t, t.TempDir(), map[string]string{
		"app/notes.txt": "hello", "app/slipway.yaml": "notes: {name: memo}", "plain/a.yaml": testenv.ConfigMap("a"),
	})
	req := render.Request{App: render.App{Path: "app"}, Files: render.Files{Root: root}, Host: render.Host{Phase: render.DryRun}}
	result, err := render.Run(t.Context(), req)
	testenv.Must(t, err)
	want := render.Manifest{Source: "app/notes.txt", JSON: `{"apiVersion":"v1","data":{"text":"hello"},"kind":"ConfigMap","metadata":{"name":"memo"}}`}
	if result.Generator != "notes" || !slices.Equal(result.Manifests, []render.Manifest{want}) {
		t.Errorf("got %+v", result)
	}

	form, err := render.Form(t.Context(), req)
	testenv.Must(t, err)
	defaults := map[string]string{}
	for _, field := range form {
		defaults[field.Name] = field.String
	}
	if _, offered := defaults["helm.releaseName"]; offered || defaults["generator"] != "notes" || defaults["notes.name"] != "memo" {
		t.Errorf("the form has %v", defaults)
	}

	var top schema
	testenv.Must(t, json.Unmarshal([]byte(settingsSchema(t)), &top))
	if top.Properties["notes"].Properties["name"].Description != "The ConfigMap's name." || !slices.Contains(top.Properties["generator"].Enum, "notes") {
		t.Errorf("the schema has %+v", top.Properties["notes"])
	}

	for param, hint := range map[string]string{"notes.nmae=a": "did you mean notes.name?", "notes.name=a": "has no effect, as this app uses the directory generator"} {
		req.App = render.App{Path: "plain", Params: []string{param}}
		_, err := render.Run(t.Context(), req)
		if err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%s: got %v, want %q", param, err, hint)
		}
	}
}
