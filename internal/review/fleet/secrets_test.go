package fleet_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

// shownYAML returns all that may be shown of an app: its objects, its error and its warnings.
func shownYAML(app *fleet.App) string {
	var text []byte
	for _, o := range app.Output.Objects() {
		text = manifest.AppendYAML(text, o.Data())
	}
	return mask.Display(string(text)) + app.Outcome.Reason + strings.Join(app.Outcome.Warnings, "\n")
}

func TestSecretsAreFoundByTheirEffect(t *testing.T) {
	const sentence = "correct horse battery staple, and more words so that the line is long enough for YAML to fold it in two"
	data := func(fields string) string { return cm("a") + "data:\n  public: swordfish\n  " + fields }
	for name, c := range map[string]struct{ secret, template, want string }{
		"the same word from elsewhere stays": {"swordfish", data("k: {{ .Values.s }}"), "k: (hidden)\n  public: swordfish\n"},
		"inside text":                        {"hunter2", data("k: db://admin:{{ .Values.s }}@host/db"), "k: db://admin:(hidden)@host/db\n"},
		"in upper case":                      {"hunter2", data("k: {{ upper .Values.s }}"), "k: (hidden)\n"},
		"hashed":                             {"hunter2", data("k: x{{ sha256sum .Values.s }}"), "k: (hidden)\n"},
		"its length":                         {"hunter2", data("k: '{{ len .Values.s }}'"), "k: (hidden)\n"},
		"of three characters":                {"abc", data("k: {{ .Values.s }}"), "k: (hidden)\n"},
		"of punctuation":                     {"'!&?%'", data("k: {{ quote .Values.s }}"), "k: (hidden)\n"},
		"that starts with punctuation":       {"'#= hunter2 ='", data("k: 'user {{ .Values.s }} now'"), "k: user (hidden) now\n"},
		"a number":                           {"7", cm("a") + "spec: {port: {{ .Values.s }}}", "port: (hidden)\n"},
		"a boolean":                          {"false", cm("a") + "spec: {debug: {{ .Values.s }}}", "debug: (hidden)\n"},
		"as a key":                           {"hunter2", data("{{ .Values.s }}: admin"), "  (hidden): (hidden)\n"},
		"as a name":                          {"hunter2", cm("web-{{ .Values.s }}"), "name: web-(hidden)\n"},
		"as a kind": {"Hunter", "{apiVersion: a.io/v1, kind: {{ .Values.s }}, metadata: {name: a}}",
			"(hidden): (hidden)\n"},
		"in JSON with escapes": {"a&b<c", data("k: {{ toJson .Values.s | squote }}"), "k: (hidden)\n"},
		"folded by toYaml": {
			sentence, data("k: |\n    first: line\n{{ toYaml .Values | indent 4 }}\n    last: line"), "first: line\n    (hidden)\n    last: line",
		},
		"lines of JSON inside quotes": {
			`"{\n  \"token\": \"hunter2\"\n}"`, data("k: {{ printf \"before\\n%s\\nafter\" .Values.s | quote }}"),
			"before\n    (hidden)\n    after",
		},
		"pasted as YAML": {`"bob: x\nusers: [al]"`, cm("a") + "spec:\n  public: 1\n{{ indent 2 .Values.s }}",
			"(hidden): (hidden)\n  public: 1\n"},
		"split into items": {
			"a1 b2 c3", cm("a") + "spec: {list: {{ concat (list `the first item`) (splitList ` ` .Values.s) | toJson }}}",
			"- the first item\n  - (hidden)\n",
		},
		"an object that only the real value gives": {
			"prod", "{{ if eq .Values.s `prod` }}" + cm("prod") + "{{ end }}", "apiVersion: v1\n(hidden): (hidden)\nkind: ConfigMap\n",
		},
		"an object that a boolean gives stays": {"true", "{{ if .Values.s }}" + cm("on1") + "{{ end }}", "name: on1\n"},
		"in an error": {"hunter2", "{{ fail (print `bad password ` (upper .Values.s) ` given`) }}",
			"bad password (hidden) given"},
		"in an error that only the real value gives": {
			"hunter2", cm("a") + "{{ if hasPrefix `hunter` .Values.s }}{{ fail (upper .Values.s) }}{{ end }}", "so the error is hidden",
		},
		"a chart that refuses every decoy": {
			"hunter2", cm("hunter2") + "{{ if ne .Values.s `hunter2` }}{{ fail `no` }}{{ end }}", "kind: ConfigMap\nits objects are hidden whole",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := fleets.Chart("web", "s: "+c.secret, c.template).With(memory.Tree{fleets.Root: fleets.ViaSlipway("web", "web")})
			got := shownYAML(fleets.Load(t, files, fleet.Options{}).Apps[0])
			if !strings.Contains(got, c.want) || strings.Contains(strings.ToLower(got), "hunter") {
				t.Errorf("got:\n%s\nwant in it:\n%s", got, c.want)
			}
		})
	}
}

func TestASchemaJudgesTheRealValuesAndNotTheDecoys(t *testing.T) {
	files := fleets.Chart("web", "mode: fast", cm("a")+"data: {mode: {{ .Values.mode }}, size: '{{ .Values.size }}'}").With(memory.Tree{
		fleets.Root: fleets.ViaSlipway("web", "web"), "web/values.yaml": "size: 1",
		"web/values.schema.json": `{"properties": {"mode": {"enum": ["fast"]}, "size": {"maximum": 5}}}`,
	})
	for values, want := range map[string]string{"size: 1": "mode: (hidden)\n  size: \"1\"", "size: 9": "maximum: got 9, want 5"} {
		got := shownYAML(fleets.Load(t, files.With(memory.Tree{"web/values.yaml": values}), fleet.Options{}).Apps[0])
		if !strings.Contains(got, want) {
			t.Errorf("with %s, got:\n%s\nwant in it:\n%s", values, got, want)
		}
	}
}

func TestAChildGetsItsParentsDecoys(t *testing.T) {
	child := func(fields string) string {
		return strings.Replace(app("child", "child"), "path: child", "path: child, "+fields, 1)
	}
	for name, c := range map[string]struct{ fields, template, want string }{
		"a value":  {"helm: {valuesObject: {v: {{ .Values.s }}}}", cm("a") + "data: {k: {{ upper .Values.v }}}", "k: (hidden)\n"},
		"an error": {"helm: {valuesObject: {v: {{ .Values.s }}}}", "{{ fail (print `bad ` (upper .Values.v)) }}", "bad (hidden)"},
		"a URL":    {"helm: {valueFiles: ['https://values.example/{{ .Values.s }}']}", cm("a"), "so it is not fetched"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fleets.Chart("parent", "s: hunter2", child(c.fields)).With(memory.Tree{
				fleets.Root:        fleets.ViaSlipway("parent", "parent"),
				"child/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "child/templates/a.yaml": c.template,
			})
			var options fleet.Options
			options.Base.App.Offline = true
			got := shownYAML(fleets.Load(t, files, options).Apps[0].Children[0])
			if !strings.Contains(got, c.want) || strings.Contains(strings.ToLower(got), "hunter") {
				t.Errorf("got:\n%s\nwant in it:\n%s", got, c.want)
			}
		})
	}
}
