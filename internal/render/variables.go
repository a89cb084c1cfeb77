package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/settings"
)

// variables splits App.Env into the variables that generators may use, and the settings.
// It drops everything else, such as Git logins.
func (r Request) variables() (map[string]string, settings.Layers) {
	app := r.App
	isSetting := func(name string) bool { return !app.Dialect.NoParameters && settings.IsName(name) }
	parametersJSON := app.Env[settings.ParametersVariable]

	vars := map[string]string{settings.ParametersVariable: parametersJSON}
	layers := settings.Layers{Defaults: app.Plugin.Defaults, Env: map[string]string{}, Params: app.Params}
	if !app.Dialect.NoParameters {
		layers.Parameters = parametersJSON
	}
	for name, value := range app.Env {
		entry, inPluginEnv := strings.CutPrefix(name, generators.PluginEnvPrefix)
		switch {
		case inPluginEnv && isSetting(entry):
			layers.Env[entry] = value
		case inPluginEnv || slices.Contains(generators.BuildVariables, name):
			vars[name] = value
		}
	}
	var parameters []settings.Parameter
	_ = json.Unmarshal([]byte(parametersJSON), &parameters) // readSettings reports malformed JSON.
	for _, p := range parameters {
		if !isSetting(p.Name) {
			maps.Copy(vars, p.Variables())
		}
	}
	vars[generators.AppName] = r.AppName()
	// Builds and error messages see the URL.
	vars[generators.RepoURL] = fetch.WithoutLogin(vars[generators.RepoURL])
	return vars, layers
}
