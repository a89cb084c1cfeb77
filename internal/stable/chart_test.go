package stable

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// templates is a chart with no values. Its files are executed in the order of their names.
type templates map[string]string

// chart counts its executions in passes, unless that is nil.
func (files templates) chart(passes *int) Chart {
	execute := func(funcs template.FuncMap) (map[string]string, error) {
		if passes != nil {
			*passes++
		}
		root := template.New("")
		include := func(name string, data manifest.Value) (string, error) {
			var out strings.Builder
			err := root.ExecuteTemplate(&out, name, data)
			return out.String(), err
		}
		root.Funcs(HelmFuncs()).Funcs(funcs).Funcs(template.FuncMap{"include": include})
		for name, text := range files {
			if _, err := root.New(name).Parse(text); err != nil {
				return nil, err
			}
		}
		rendered, shared := map[string]string{}, manifest.Map{}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			text, err := include(name, shared)
			if err != nil {
				return nil, err
			}
			rendered[name] = text
		}
		return rendered, nil
	}
	parse := func(name, text string) ([]manifest.Object, error) { return manifest.Parse(name, []byte(text)) }
	return Chart{Release: "db", Namespace: "shop", Execute: execute, Parse: parse}
}

var testTime = time.Date(2030, time.March, 4, 5, 6, 7, 0, time.UTC)

func testOptions(t testenv.Ender) Options {
	seed, err := ParseSeed([]byte("0123456789abcdef0123456789abcdef"))
	if err != nil {
		t.Fatal(err)
	}
	return Options{Key: seed.ForApp("team", "web", "salt"), Now: testTime}
}

// rendered holds a chart's objects, by "Kind/name".
type rendered map[string]manifest.Object

func (files templates) renderWith(t testenv.Ender, options Options) rendered {
	out, err := Render(files.chart(nil), options)
	if err != nil {
		t.Fatal(err)
	}
	return parseOutput(t, out)
}

func parseOutput(t testenv.Ender, out Output) rendered {
	found := rendered{}
	for name, text := range out.Files {
		objects, err := manifest.Parse(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range objects {
			found[o.String()] = o
		}
	}
	return found
}

func (files templates) render(t testenv.Ender) rendered { return files.renderWith(t, testOptions(t)) }

// entry returns a value of the Secret db.
func (r rendered) entry(key string) string {
	text, _ := r["Secret/db"].SecretText(key) // The tests compare it with what they expect.
	return text
}

// secret returns a Secret with a key for each pair of a name and an expression.
func secret(name string, pairs ...string) string {
	text := "\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\ndata:\n"
	for pair := range slices.Chunk(pairs, 2) {
		text += "  " + pair[0] + ": {{ " + pair[1] + " | toString | b64enc | quote }}\n"
	}
	return text
}

// valueOf returns the result of an expression that fills the key "value" of the Secret db.
func valueOf(t *testing.T, expression string) string {
	t.Helper()
	return templates{"secret.yaml": secret("db", "value", expression)}.render(t).entry("value")
}
