package settings_test

import (
	"regexp"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
)

// FuzzSettings gives the same text to each source of settings. None may crash,
// and each error must say where the text came from.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"helm:\n  values: &v {a: [1, ~], b: >\n    x\n}\n  valuesObject: {<<: [*v], c: !!str 1}\n", "build: {steps: [make, {command: [ls], args: x}], env: {A: 1}}",
		"kustomize.patches: [{patch: x, target: {kind: K}}]", `[{"name":"helm.values","map":{"a.b":"c"}},{"name":"build.steps","array":["- x"]}]`,
		"helm.parameters=a=b", "- &a [*a]", "{a: &m {b: c}, <<: *m}",
	} {
		f.Add(seed, uint8(0))
	}
	origin := regexp.MustCompile(`^(file|plugin\.env|plugin\.parameters|ARGOCD_APP_PARAMETERS|--param)`)
	f.Fuzz(func(t *testing.T, text string, row uint8) {
		table, parser := render.Settings(), manifest.Parser{}
		name := table[int(row)%len(table)].Name
		check := func(assignments []settings.Assignment, err error) {
			if err == nil {
				err = apply(assignments)
			}
			if err != nil && !origin.MatchString(err.Error()) {
				t.Errorf("the error has no origin: %v", err)
			}
		}
		check(table.FromFile(parser, "file", []byte(text)))
		check(table.FromFile(parser, "file", []byte(name+": "+text)))
		check(table.FromLayers(parser, settings.Layers{Env: map[string]string{name: text}}))
		check(table.FromLayers(parser, settings.Layers{Parameters: text}))
		check(table.FromLayers(parser, settings.Layers{Params: []string{name + "=" + text, text}}))
	})
}
