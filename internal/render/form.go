package render

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/all"
	"github.com/slipway/slipway/internal/settings"
)

// Form returns the parameters that apply to the app, for Argo CD's UI. It renders nothing.
func Form(ctx context.Context, req Request) (form []settings.Field, err error) {
	w, err := open(req)
	if err != nil {
		return nil, err
	}
	defer w.close()
	switch plugin := req.App.Plugin; {
	case len(plugin.Dynamic) > 0:
		form, err = w.announced(ctx)
	case !plugin.Hosted():
		form, err = w.settingsForm()
	}
	return append(form, req.App.Plugin.Static...), err
}

func (w *workspace) announced(ctx context.Context) (form []settings.Field, err error) {
	printed, err := w.output(ctx, w.req.App.Plugin.Dynamic)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(printed, &form); err != nil {
		return nil, fmt.Errorf("the plugin %s: its parameters command printed no JSON list of parameters: %w", w.req.App.Plugin.Name, err)
	}
	return form, nil
}

// settingsForm takes a problem in the app for no error, as the form is where the user fixes it.
func (w *workspace) settingsForm() (form []settings.Field, err error) {
	in, err := w.input()
	if err != nil {
		return nil, err
	}
	blank := func() part { return newPart(in.At(in.Repo, in.Dir)) }
	committed, err := blank().withLayers(settings.Layers{Defaults: w.layers.Defaults})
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
