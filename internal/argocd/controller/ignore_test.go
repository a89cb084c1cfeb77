package controller_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
)

func ignoringApp(t *testing.T, config argocd.Config, fields string) *controller.App {
	application := object(t, "spec: {ignoreDifferences: [{kind: '*', "+fields+"}]}")
	return controller.New(controller.Install{Config: config}).App(application, "")
}

func jq(expression string) string { return "jqPathExpressions: [" + strconv.Quote(expression) + "]" }

func TestIgnoredFields(t *testing.T) {
	status := func(value string) argocd.Config {
		return argocd.Config{"resource.compareoptions": "ignoreResourceStatusField: " + value}
	}
	for _, c := range []struct {
		rule, before, after, want string
		config                    argocd.Config
	}{
		{rule: "jsonPointers: [/a]", before: "a: 1", after: "a: 1", want: "[] false"},
		{rule: "jsonPointers: [/a, /c]", before: "a: 1, b: 1, c: 1", after: "a: 2, b: 2, c: 1", want: "[a] false"},
		{rule: "jsonPointers: [/a/b, /a]", before: "a: {b: 1}", after: "a: {b: 2, c: 3}", want: "[a] true"},
		{rule: "jsonPointers: [/a, '', /, /b/x, /b/-9, /b/9]", before: "b: [1]", after: "a: 1, b: [1]", want: "[a] true"},
		// The second pointer meets a list that the first has shortened.
		{rule: "jsonPointers: [/a/0, /a/0/b]", before: "a: [1, {b: 1}]", after: "a: [1, {b: 2}]", want: "[a[1].b] true"},
		{rule: jq(".a[] | select(. > 5)"), before: "a: [6, 1, 7]", after: "a: [8, 1, 9]", want: "[a[0] a[2]] true"},
		{rule: jq(".a[] | select(. > 5)"), before: "a: [1]", after: "a: [6, 1]", want: "[] true"},
		// The first item is new, and is not ignored, though the first item used to be.
		{rule: jq(".a[] | select(. > 5)"), before: "a: [6]", after: "a: [1, 6]", want: "[a[1]] false"},
		{
			rule: jq(`.a[] | select(.n | IN("x", "z")) | .v`), before: "a: [{'n': x, v: 1}]",
			after: "a: [{'n': x, v: 2}]", want: "[a[0].v] true",
		},
		{rule: jq(`.. | .v? // empty`), before: "a: {v: 1}", after: "a: {v: 2}", want: "[a.v] true"},
		{rule: jq(`.a as $k | .b[$k]`), before: "a: 0, b: [1]", after: "a: 0, b: [2]", want: "[b[0]] true"},
		{
			rule: "jsonPointers: [/data/a]", before: "kind: Secret, stringData: {a: x}",
			after: "kind: Secret, stringData: {a: z}", want: "[stringData.a] true",
		},
		{before: "status: 1", after: "status: 2", want: "[status] true"},
		{before: "status: 1", after: "status: 2", config: status("crd"), want: "[] false"},
		{before: "status: 1", after: "status: 2", config: status("off"), want: "[] false"},
	} {
		before, after := object(t, "{"+c.before+"}"), object(t, "{"+c.after+"}")
		ignored := ignoringApp(t, c.config, c.rule).IgnoredDifferences(before, after, true)
		if got := fmt.Sprint(ignored.Fields, ignored.All); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if !reflect.DeepEqual(before, object(t, "{"+c.before+"}")) || !reflect.DeepEqual(after, object(t, "{"+c.after+"}")) {
			t.Errorf("%+v: an object was changed", c)
		}
	}
}

// Each expression would select .a if it ran to its end with all that it asks for.
func TestJQIsConfined(t *testing.T) {
	t.Setenv("PROBE", "set")
	doubling := strings.Repeat("(., .) | ", 60)
	for _, condition := range []string{
		`$ENV.PROBE == "set"`, `env.PROBE == "set"`, `input`, `"a" | modulemeta`,
		`"x" * 2000000000`, `[range(1e9)]`, `def f: f, f; f`, `reduce range(40) as $i ("x"; . + .)`,
		`"x"` + strings.Repeat(` | "\(.)\(.)"`, 31), `"\""` + strings.Repeat(" | tojson", 31),
		`.` + strings.Repeat(" | [., .]", 40) + " | tostring", `.` + strings.Repeat(" | {a: ., b: .}", 40) + " | tostring",
		`null | setpath([500000000]; 1)`, `.b[500000000] = 1`, doubling + "true", "any(" + doubling + "false; .) | not",
		`"" | test("(` + strings.Repeat("a", 3000) + `){1000}") | not`,
		strings.Repeat("(", 100_000) + "true" + strings.Repeat(")", 100_000),
	} {
		app := ignoringApp(t, argocd.Config{"controller.ignore.normalizer.jq.timeout": "100ms"}, jq("select("+condition+") | .a"))
		var start, end runtime.MemStats
		runtime.ReadMemStats(&start)
		ignored := app.IgnoredDifferences(object(t, "a: 1"), object(t, "a: 2"), true)
		runtime.ReadMemStats(&end)
		if ignored.All || len(ignored.Fields) > 0 {
			t.Errorf("%.60s: got %+v", condition, ignored)
		}
		if grown := (end.Sys - start.Sys) >> 20; grown > 100 {
			t.Errorf("%.60s: took %d MB", condition, grown)
		}
	}
}

func TestAHookHasNoIgnoredFields(t *testing.T) {
	hook := func(value string) manifest.Object {
		return object(t, "{metadata: {annotations: {argocd.argoproj.io/hook: Sync}}, a: "+value+"}")
	}
	if got := ignoringApp(t, nil, "jsonPointers: [/a]").IgnoredDifferences(hook("1"), hook("2"), true); got.All || got.Fields != nil {
		t.Errorf("got %+v", got)
	}
}
