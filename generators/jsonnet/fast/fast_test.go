package fast

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/slipway/slipway/internal/testenv"
)

// usual has a call of each replaced function that must not need the original.
var usual = map[string]string{
	"format":        "['%s%%%5s' % [1, 'a'], '%(a)s %(b)03d %(b).2f' % {a:: [], b: 2}, '%s' % null]",
	"mod":           "[7 % 2, '%s' % 1]",
	"slice":         "['abc'[1:], 'abc'[::2], [1, 2, 3][-2:]]",
	"findSubstr":    "std.findSubstr('aa', 'éaaa')",
	"asciiLower":    "std.asciiLower('aÉZ')",
	"asciiUpper":    "std.asciiUpper('aéZ')",
	"flattenArrays": "std.flattenArrays(std.makeArray(70, function(n) [n]))",
	"uniq":          "std.set([2, 1, 2])",
	"setUnion":      "std.setUnion(std.range(0, 70), [3, 99])",
	"setInter":      "std.setInter(std.range(0, 70), std.range(9, 99))",
	"setDiff":       "std.setDiff(std.range(0, 70), [3])",
	"mergePatch":    "std.mergePatch({a: {b: 1}, c: 2}, {a: {d: 3}, c: null})",
	"prune":         "std.prune({a: [null, 1], b: {c: []}})",
}

func compile(t testing.TB, code string) ast.Node {
	t.Helper()
	program, err := jsonnet.SnippetToAST("test.jsonnet", code)
	testenv.Must(t, err)
	return program
}

// rewritten returns the unmodified library with another body for one function.
func rewritten(function, params, body string) *ast.DesugaredObject {
	std := *unmodified.std
	std.Fields = slices.Clone(std.Fields)
	at := slices.IndexFunc(std.Fields, func(f ast.DesugaredObjectField) bool { return name(f) == function })
	std.Fields[at].Body = parse(fmt.Sprintf("function(%s) %s", params, body))
	return &std
}

func TestUsualCallsAreFast(t *testing.T) {
	for i, field := range installed.std.Fields {
		if field.Body == unmodified.std.Fields[i].Body {
			continue
		}
		t.Run(name(field), func(t *testing.T) {
			code := usual[name(field)]
			agree(t, code, inOrder)

			var params []string
			for _, param := range unmodified.std.Fields[i].Body.(*ast.Function).Parameters {
				params = append(params, string(param.Name)+"=null")
			}
			gutted := patch(rewritten(name(field), strings.Join(params, ", "), "error 'original'"))
			if problem := (engine{std: gutted, install: true}).mismatch(code, inOrder); problem != "" {
				t.Errorf("with Install: %s", problem)
			}
			if got := (engine{std: gutted}).evaluate(compile(t, code), defaultStack); got.failure != "original" {
				t.Errorf("without Install, the original was not used: %+v", got)
			}
			if problem := bystander.mismatch(code, inOrder); problem != "" {
				t.Errorf("without Install: %s", problem)
			}
		})
	}
}

func TestComparisonNoticesEachKindOfMismatch(t *testing.T) {
	const code = "std.flattenArrays([[std.trace('a', 1)], deep([2]), %s])[1]"
	for _, c := range []struct{ kind, body, last string }{
		{"output", "std.join([0], arrs)", "[]"},
		{"failure", "std.join([], arrs)", "null"},
		{"forcing", "std.filter(function(x) x != null, std.join([], arrs))", "[]"},
		{"stack", "local a = std.join([], arrs), b = a, c = b; c", "[]"},
	} {
		wrong := engine{std: rewritten("flattenArrays", "arrs", c.body)}
		if problem := wrong.mismatch(fmt.Sprintf(code, c.last), inOrder); !strings.HasPrefix(problem, c.kind) {
			t.Errorf("%s: got %q", c.kind, problem)
		}
	}
}

func TestLibraryLooksTheSame(t *testing.T) {
	listing := compile(t, "[std.objectFields(std), {[f]: if std.isFunction(std[f]) then std.length(std[f]) for f in std.objectFieldsAll(std)}]")
	if got, want := installed.evaluate(listing, defaultStack), unmodified.evaluate(listing, defaultStack); got.output != want.output || want.failure != "" {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for i, field := range installed.std.Fields {
		if field.Body == unmodified.std.Fields[i].Body {
			continue
		}
		var args []string
		for _, param := range unmodified.std.Fields[i].Body.(*ast.Function).Parameters {
			args = append(args, string(param.Name)+"=[]")
		}
		agree(t, fmt.Sprintf("std.%s(%s)", name(field), strings.Join(args, ", ")), inOrder)
	}
}

// A frame too many in each level would add up in these.
func TestRecursionThroughReplacements(t *testing.T) {
	for _, step := range []string{
		"['%s' % f(n - 1)]", "['%x' % std.length(f(n - 1))]", "[std.length(f(n - 1)) % 2]", "f(n - 1)[0:]",
		"std.uniq(f(n - 1) + [n])", "std.setUnion(f(n - 1), std.range(0, 64))", "std.prune([f(n - 1)])",
		"[std.mergePatch({}, {a: f(n - 1)})]", "std.flattenArrays([f(n - 1)] + std.repeat([[]], 64))",
	} {
		agree(t, "local f(n) = if n == 0 then [0] else "+step+"; f(12)", inOrder)
	}
}

func TestConcurrentUse(t *testing.T) {
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			vm := jsonnet.MakeVM()
			if i%2 == 0 {
				Install(vm)
			}
			if got, err := vm.EvaluateAnonymousSnippet("", "'%s' % 'abc'[1:]"); got != "\"bc\"\n" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}
