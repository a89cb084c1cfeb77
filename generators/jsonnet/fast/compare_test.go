package fast

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/astgen"
)

// An engine is a standard library and a way to prepare a VM. Evaluating swaps
// the global tree, so no test in this package is parallel.
type engine struct {
	std     *ast.DesugaredObject
	install bool
}

var unmodified, installed, bystander = func() (engine, engine, engine) {
	pristine := astgen.StdAst
	publish()
	return engine{std: pristine}, engine{std: astgen.StdAst, install: true}, engine{std: astgen.StdAst}
}()

const defaultStack = 500

// TestMain collects less often, as the tests make thousands of short-lived VMs.
func TestMain(m *testing.M) {
	gcPercent = debug.SetGCPercent(1000)
	m.Run()
}

// gcPercent is the setting that the process started with.
var gcPercent int

// prelude defines deep(v), which forces v far enough down the stack that the
// depth from which a function forces it decides how much stack a program needs.
const prelude = "local sink(n, v) = if n == 0 then v else sink(n - 1, v), deep(v) = sink(25, v);\n"

// outcome is all that a user can see of an evaluation.
type outcome struct {
	output, failure string
	places          []string // the stack trace, outside the library
	traces          []string
}

func (e engine) evaluate(program ast.Node, stack int) outcome {
	defer func(std *ast.DesugaredObject) { astgen.StdAst = std }(astgen.StdAst)
	astgen.StdAst = e.std
	vm := jsonnet.MakeVM()
	if e.install {
		Install(vm)
	}
	vm.MaxStack = stack
	var traces strings.Builder
	vm.SetTraceOut(&traces)

	output, err := vm.Evaluate(program)
	got := outcome{output: output, traces: strings.Split(traces.String(), "\n")}
	if failure, ok := errors.AsType[jsonnet.RuntimeError](err); ok {
		got.failure = failure.Msg
		for _, frame := range failure.StackTrace {
			if frame.Loc.IsSet() && frame.Loc.FileName != "" {
				got.places = append(got.places, frame.Loc.String())
			}
		}
	} else if err != nil {
		got.failure, _, _ = strings.Cut(err.Error(), "\n")
	}
	return got
}

// order says how far the order in which values are forced can be compared.
type order int

const (
	inOrder order = iota
	// The original forces some arguments in the order of a Go map.
	anyOrder
)

// mismatch describes how e differs from the unmodified library on a program, if it does.
func (e engine) mismatch(code string, forcing order) string {
	program, err := jsonnet.SnippetToAST("test.jsonnet", prelude+code)
	if err != nil {
		return err.Error()
	}
	want, got := unmodified.evaluate(program, defaultStack), e.evaluate(program, defaultStack)
	if forcing == anyOrder {
		slices.Sort(want.traces)
		slices.Sort(got.traces)
		if want.failure != "" {
			want.traces, want.places = got.traces, got.places
		}
	}
	switch {
	case strings.HasPrefix(want.failure, "max stack frames") && got.failure != want.failure:
		return "" // needing less stack is allowed
	case got.failure != want.failure:
		return fmt.Sprintf("failure: got %q, want %q", got.failure, want.failure)
	case got.output != want.output:
		return fmt.Sprintf("output: got %s, want %s", got.output, want.output)
	case !slices.Equal(got.traces, want.traces):
		return fmt.Sprintf("forcing: got %q, want %q", got.traces, want.traces)
	case !slices.Equal(got.places, want.places):
		return fmt.Sprintf("places: got %q, want %q", got.places, want.places)
	case want.failure != "":
		return ""
	}
	enough := func(stack int) bool { return e.evaluate(program, stack).failure == "" }
	const shallow = 63 // enough for most, and a shorter search
	needed := sort.Search(shallow, enough)
	if needed == shallow {
		needed = sort.Search(defaultStack, enough)
	}
	if unmodified.evaluate(program, needed-1).failure == "" {
		return fmt.Sprintf("stack: needs %d frames, and the original fewer", needed)
	}
	return ""
}

type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// agree requires that the program behaves as it does on the unmodified library.
func agree(t reporter, code string, forcing order) {
	t.Helper()
	if problem := installed.mismatch(code, forcing); problem != "" {
		t.Fatalf("%s\n%s", code, problem)
	}
}
