package patch

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func input() *generators.Input {
	return &generators.Input{Dir: "app", Env: generators.NewEnv(map[string]string{generators.Revision: "abc"}, generators.Dialect{}), Report: &generators.Report{}}
}

func TestVars(t *testing.T) {
	vars := map[string]string{"N": "007", "ON": "yes", "EMPTY": "", "SECRET": "hunter2", "REF": "${N}", "REV": "r$ARGOCD_APP_REVISION$x"}
	for data, want := range map[string]string{
		`{"a":["${N}","${N|int}","${ON|bool}","${EMPTY}"]}`: `{"a":["007",7,true,""]}`,
		`{"a":"$N ${n} ${N:-1} ${X|int} $${N}${N}"}`:        `{"a":"$N ${n} ${N:-1} ${X|int} $007007"}`,
		`{"a":"${REF} ${REV} ${ARGOCD_APP_REVISION}"}`:      `{"a":"${N} rabc$x ${ARGOCD_APP_REVISION}"}`,
		`{"${N}":1,"${REF}":2}`:                             `{"${N}":2,"007":1}`,
		`{"${N}":1,"007":2}`:                                "a.yaml: object: ${N}: vars make this key the same as another",
		`{"a":["${SECRET|int}"]}`:                           "a.yaml: object: a.0: ${SECRET|int}: the value of SECRET is not a whole number",
		`{"a":"${EMPTY|bool}"}`:                             "a.yaml: object: a: ${EMPTY|bool}: the value of EMPTY is neither true nor false",
		`{"a":"x${N|int}"}`:                                 "a.yaml: object: a: ${N|int} must be a whole value; within text or a key, write ${N}",
		`{"a":"${N|upper}"}`:                                "a.yaml: object: a: ${N|…}: only |int and |bool may follow a name",
	} {
		v, err := manifest.FromJSON(data)
		testenv.Must(t, err)
		err = substitute([]manifest.Object{{Data: v.(manifest.Map), Source: "a.yaml"}}, vars, input().Env.Expand)
		got := string(manifest.AppendJSON(nil, v))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", data, got, want)
		}
	}
	if err := substitute(nil, map[string]string{"my-name": ""}, nil); err == nil {
		t.Error("a name that no reference can spell was accepted")
	}
}

func TestUnusedVarNeedsNoRevision(t *testing.T) {
	in := input()
	_, err := Steps{Vars: map[string]string{"REV": "$ARGOCD_APP_REVISION"}}.Apply(t.Context(), in, workloads(t, 1))
	if _, used := in.Env.Used()[generators.Revision]; used || err != nil {
		t.Errorf("used=%v, err=%v", used, err)
	}
}

func TestVarsKeepAllOtherText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"${V}", "${W}", "$V", "$", "${", "}", "|", "\n", `"`, ": ", "é", "$1"})
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		value := strings.Join(rapid.SliceOf(pieces).Draw(t, "value"), "") + rapid.String().Draw(t, "more")
		data := manifest.Map{"a": text}
		err := substitute([]manifest.Object{{Data: data}}, map[string]string{"V": value}, input().Env.Expand)
		if want := strings.ReplaceAll(text, "${V}", value); err != nil || data["a"] != want {
			t.Fatalf("got %q and %v, want %q", data["a"], err, want)
		}
	})
}

func TestStarKeepsThatPartOfAnImage(t *testing.T) {
	for spec, want := range map[string]string{"web=*:2": "web:2", "web=other:*": "other:1"} {
		objects, err := Steps{Images: []string{spec}}.Apply(t.Context(), input(), workloads(t, 1))
		testenv.Must(t, err)
		if got := string(manifest.AppendJSON(nil, objects[0].Data)); !strings.Contains(got, `"image":"`+want+`"`) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func workloads(t testing.TB, n int) []manifest.Object {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web-%d","labels":{"site":"${SITE}"}},`+
			`"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:1"}]}}}}`, i)
	}
	objects, err := manifest.Parse("web.json", []byte(text.String()))
	testenv.Must(t, err)
	return objects
}

// BenchmarkGrowth reports how much longer ten times the objects take. Each gets
// a patch of its own, two that are for all, a variable and an image.
func BenchmarkGrowth(b *testing.B) {
	run := func(n int) time.Duration {
		s := Steps{Vars: map[string]string{"SITE": "north"}, Images: []string{"web:2"}, Patches: []types.Patch{
			{Target: &types.Selector{LabelSelector: "site"}, Patch: `spec: {template: {spec: {containers: [{name: web, tty: true}]}}}`},
			{Target: &types.Selector{}, Patch: `[{"op": "add", "path": "/spec/paused", "value": true}]`},
		}}
		for i := range n {
			s.Patches = append(s.Patches, types.Patch{Patch: fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-%d}, spec: {replicas: 2}}`, i)})
		}
		objects, start := workloads(b, n), time.Now()
		_, err := s.Apply(b.Context(), input(), objects)
		testenv.Must(b, err)
		return time.Since(start)
	}
	run(1) // This parses the schema.
	var small, large time.Duration
	for b.Loop() {
		small, large = small+run(1000), large+run(10_000)
	}
	b.ReportMetric(float64(large.Milliseconds())/float64(b.N), "ms/10000")
	b.ReportMetric(float64(large)/float64(small), "growth")
}
