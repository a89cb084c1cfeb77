package helm

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"text/template"

	chart3 "helm.sh/helm/v3/pkg/chart"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	helmengine3 "helm.sh/helm/v3/pkg/engine"

	"github.com/slipway/slipway/internal/stable"
)

func chart3Of(text string) *engine3 {
	c := &chart3.Chart{
		Metadata:  &chart3.Metadata{Name: "c"},
		Templates: []*chart3.File{{Name: "templates/a.txt", Data: []byte(text)}},
		Files:     []*chart3.File{{Name: "file", Data: []byte(`{{ upper "file" }}`)}},
	}
	top := func() (chartutil3.Values, error) {
		values := Values{"number": 3.0, "text": `{{ upper "value" }}`, "nested": `{{ tpl .Values.text . }}`, "map": Values{"a": 1}}
		return chartutil3.Values{"Values": values}, nil
	}
	return &engine3{chart: c, nextTop: top}
}

// Helm 3's engine is the judge: with its own functions behind the rewritten calls, each template must give the same text or error.
func TestRewritingChangesNoResult(t *testing.T) {
	for _, text := range []string{
		`{{ upper "a" }} {{upper "b"}} {{- "c"|upper -}} {{ print (upper "d") | upper }} {{ "upper" }} {{/* upper */}} upper`,
		`{{ $upper := "a" }}{{ $upper }} {{ .Values.upper }} {{ (dict "upper" 1).upper }}`,
		`{{ define "x" }}{{ upper . }}{{ end }}{{ include "x" "a" }}{{ template "x" upper "b" }}`,
		`{{ if upper "" }}a{{ else if upper "b" }}b{{ end }}{{ range until 3 }}{{ if . }}{{ break }}{{ end }}c{{ end }}{{ with upper "d" }}{{ . }}{{ end }}`,
		`{{ len uuidv4 }} {{ uuidv4 | len }} {{ (len (uuidv4)) }} {{ gt now.Unix 0 }} {{ kindOf (now).UTC }}`,
		`{{ randAlpha 1e1 | len }} {{ randAlpha 0x10 | len }} {{ randAlpha 2.0 | len }} {{ randAlpha (int .Values.number) | len }}`,
		`{{ keys .Values.map }} {{ keys }} {{ keys .Values.map .Values.map }} {{ keys nil }} {{ keys (.Values.absent) }}`,
		`{{ tpl .Values.text . }} {{ tpl .Values.nested $ }} {{ . | tpl (.Files.Get "file") }} {{ tpl "{{ upper \"(\" }}" . }}`,
		"{{ tpl `{{ upper \"}} )\" }}` . }} {{ tpl (print \"{{ \" (lower \"UPPER\") ` \"a\" }}`) . }} {{ tpl (dict \"a\" .Values.text).a . }}",
		"{{ tpl\n  .Values.text\n  . }} {{ tpl (tpl (printf \"%c\" ')') .) . }} {{ (. | tpl .Values.text)}} {{ .|tpl .Values.text|lower}} {{ len (tpl uuidv4 .) }}",
		// The rest fail.
		`{{ upper 1 }}`, `{{ upper }}`, `{{ upper "a" "b" }}`, `{{ upper .Values.absent }}`, `{{ upper nil }}`, `{{ keys .Values.absent }}`,
		`{{ randAlpha .Values.number }}`, `{{ randAlpha (int64 3) }}`, `{{ randAlpha 2.5 }}`, `{{ 2.0 | randAlpha }}`, `{{ randInt 1 1 }}`,
		`{{ upper "a" }} {{ tpl "" . }} {{ fail "stopped" }}`, `{{ tpl .Values.map . }}`, `{{ tpl }}`, `{{ tpl "{{ upper" . }}`, `{{ upper "a" `,
		`{{ tpl "{{ upper .Values.absent.key }}" . }}`,
	} {
		funcs, calls := template.FuncMap{}, 0
		for _, name := range []string{"until", "uuidv4", "now", "randAlpha", "randInt", "keys", "lower"} {
			funcs[name] = stable.HelmFuncs()[name]
		}
		funcs["upper"] = func(text string) string { calls++; return strings.ToUpper(text) }
		e := chart3Of(text)
		got, err := e.run(funcs)
		top, _ := e.nextTop()
		want, wantErr := helmengine3.Render(e.chart, top)
		if fmt.Sprint(got, err) != fmt.Sprint(want, wantErr) {
			t.Errorf("%s\n got: %v %v\nwant: %v %v", text, got, err, want, wantErr)
		}
		if upperCased := want["c/templates/a.txt"]; calls == 0 && upperCased != strings.ToLower(upperCased) {
			t.Errorf("%s: the custom function was not called", text)
		}
	}
}

func TestEveryWayToACallReachesTheCustomFunction(t *testing.T) {
	e := chart3Of(`{{ upper "a" }} {{ tpl .Values.nested . }} {{ tpl (.Files.Get "file") . }} {{ tpl (print "{{ up" "per ` + "`b`" + ` }}") . }}`)
	files, err := e.run(template.FuncMap{"upper": func(string) string { return "own" }})
	if got := files["c/templates/a.txt"]; got != "own own own own" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACustomFunctionsErrorNamesTheFunction(t *testing.T) {
	refuse := func(_, _, _, _ string) (Values, error) { return nil, errors.New("forbidden") }
	_, err := chart3Of("\n" + `{{ lookup "v1" "Secret" "a" "b" }}`).run(template.FuncMap{"lookup": refuse})
	if want := `at <lookup>: error calling lookup: forbidden`; err == nil ||
		!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "c/templates/a.txt:2:") {
		t.Errorf("got %v, want an error with %s", err, want)
	}
}
