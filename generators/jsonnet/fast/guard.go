package fast

import (
	"bytes"
	"slices"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"
)

// guardName is the native function that says whether the replacements may be used.
const guardName = "isSafe"

// Guard turns the replacements off once a program could extend std, as in
// `std + {length(x):: …}`. The originals then call the program's helpers, and the
// replacements would not. A nil Guard does nothing.
type Guard struct{ mayExtend bool }

// See looks at code that is about to be evaluated.
func (g *Guard) See(code []byte) {
	// Counting spares most code a second parse.
	if g == nil || g.mayExtend || bytes.Count(code, []byte("std")) == bytes.Count(code, []byte("std.")) {
		return
	}
	program, err := jsonnet.SnippetToAST("", string(code))
	g.mayExtend = err == nil && usesStdAsValue(program) // Text that does not parse is never evaluated.
}

// usesStdAsValue reports whether std is used for more than taking a field of it.
func usesStdAsValue(node ast.Node) bool {
	if index, ok := node.(*ast.Index); ok && isStd(index.Target) {
		return usesStdAsValue(index.Index)
	}
	children := toolutils.Children(node)
	// Children leaves these out.
	if object, ok := node.(*ast.DesugaredObject); ok {
		children = append(children, object.Asserts...)
	}
	return isStd(node) || slices.ContainsFunc(children, usesStdAsValue)
}

func isStd(node ast.Node) bool {
	variable, ok := node.(*ast.Var)
	return ok && variable.Id == "std"
}
