package plugin

import (
	"regexp"
	"testing"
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
		name := declared()[int(row)%len(declared())].name
		check := func(assignments []assignment, err error) {
			if err == nil {
				_, err = newSettings(assignments)
			}
			if err != nil && !origin.MatchString(err.Error()) {
				t.Errorf("the error has no origin: %v", err)
			}
		}
		check(parseSettings("file", []byte(text)))
		check(parseSettings("file", []byte(name+": "+text)))
		check(fromPluginEnv(map[string]string{name: text}), nil)
		check(fromParameters(text))
		check(fromParams([]string{name + "=" + text, text}))
	})
}
