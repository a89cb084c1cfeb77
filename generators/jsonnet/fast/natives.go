package fast

import (
	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
)

// prefix keeps our native functions apart from a host program's.
const prefix = "slipway."

// natives adapts Go functions to the library's untyped calling convention.
// std.libsonnet checks the types; the library turns a panic into an error.
var natives = []*jsonnet.NativeFunction{
	native("planFormat", 2, func(args []any) any {
		count, positional := args[1].(float64)
		return planFormat(args[0].(string), positional, int(count))
	}),
	native("convert", 2, func(args []any) any {
		code, _, _ := parseCode(args[0].(string))
		if text, isString := args[1].(string); isString {
			return code.pad(text)
		}
		if text, ok := code.number(args[1].(float64)); ok {
			return code.pad(text)
		}
		return nil
	}),
	native("measureSlice", 4, func(args []any) any {
		length := args[0].(float64)
		return measureSlice(length, numberOr(args[1], 0), numberOr(args[2], length), numberOr(args[3], 1))
	}),
	native("findSubstr", 2, func(args []any) any { return list(findSubstr(args[0].(string), args[1].(string))) }),
	native("asciiLower", 1, func(args []any) any { return flipCase(args[0].(string), 'A', 'Z') }),
	native("asciiUpper", 1, func(args []any) any { return flipCase(args[0].(string), 'a', 'z') }),
	setNative("unionPositions", setOperation{onlyA: true, onlyB: true, both: true}),
	setNative("interPositions", setOperation{both: true}),
	setNative("diffPositions", setOperation{onlyA: true}),
	native("mergeFields", 3, func(args []any) any {
		return mergeFields(nameSet(args[0]), nameSet(args[1]), nameSet(args[2]))
	}),
}

func native(name string, arity int, call func(args []any) any) *jsonnet.NativeFunction {
	return &jsonnet.NativeFunction{
		Name:   prefix + name,
		Params: ast.Identifiers{"a", "b", "c", "d"}[:arity],
		Func:   func(args []any) (any, error) { return call(args), nil },
	}
}

func setNative(name string, op setOperation) *jsonnet.NativeFunction {
	return native(name, 3, func(args []any) any {
		return list(op.positions(args[0].(string), int(args[1].(float64)), int(args[2].(float64))))
	})
}

func numberOr(arg any, fallback float64) float64 {
	if number, ok := arg.(float64); ok {
		return number
	}
	return fallback
}

func nameSet(arg any) map[string]bool {
	names := arg.([]any)
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name.(string)] = true
	}
	return set
}

func list(numbers []int) []any {
	items := make([]any, len(numbers))
	for i, number := range numbers {
		items[i] = number
	}
	return items
}
