package render

import (
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// Discover reports whether the app has asked for slipway, by having its settings file.
func Discover(req Request) (bool, error) {
	w, err := Open(req)
	if err != nil {
		return false, err
	}
	defer w.Close()
	kind, err := w.files.Kind(repo.Join(w.req.Path, generators.SettingsFile))
	return kind == repo.File, err
}

// Form returns the settings that apply to the app, for Argo CD's UI. It renders
// nothing. A problem in the app is no error, as the form is where the user fixes it.
func Form(req Request) (form []settings.Field, err error) {
	w, err := Open(req)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	in, err := w.input()
	if err != nil {
		return nil, err
	}
	blank := func() part { return newPart(in.At(in.Repo, in.Dir)) }
	committed, err := blank().withLayers(settings.Layers{})
	if err != nil {
		committed = blank()
	}
	app, err := blank().withLayers(w.layers)
	if err != nil {
		app = committed
	}
	c, _ := choose(app)
	for _, s := range app.table {
		if s.Alias || !c.uses(s.Name) {
			continue
		}
		fields := []settings.Field{s.Field(committed.in.Given)}
		if s.Name == "generator" && committed.origin(s.Name) == "" && (c.Title == c.spec.Name || app.settings.Generator != "") {
			fields[0].String = c.spec.Name
		}
		if i := slices.IndexFunc(all.Generators, func(g generators.Spec) bool { return g.Name == settings.Group(s.Name) }); i >= 0 {
			if filler, ok := app.in.Generators[i].(generators.FormFiller); ok {
				fields = filler.Fields(app.in, fields[0])
			}
		}
		form = append(form, fields...)
	}
	return form, nil
}
