package fast

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"
)

//go:embed std.libsonnet
var source string

const (
	// placeholder stands for the body of the function being replaced.
	placeholder ast.Identifier = "original"
	// builtins is the library as it was built, whatever a program adds to its own std.
	builtins ast.Identifier = "$std"
)

// patch returns a copy of std in which each replaced field chooses, once per
// file that uses it, between the replacement and the original. Choosing takes
// one stack frame, as any call of the function then would.
func patch(std *ast.DesugaredObject) *ast.DesugaredObject {
	installed := parse(strings.ReplaceAll("GUARD != null && GUARD()", "GUARD", "std.native('"+prefix+guardName+"')"))
	link(installed, nil, nil)

	patched := *std
	patched.Fields = slices.Clone(std.Fields)
	for _, field := range parse(source).(*ast.Local).Body.(*ast.DesugaredObject).Fields {
		at := slices.IndexFunc(std.Fields, func(f ast.DesugaredObjectField) bool { return name(f) == name(field) })
		original := std.Fields[at].Body.(*ast.Function)
		link(field.Body, original.Body, original.FreeVariables())
		patched.Fields[at].Body = &ast.Conditional{
			NodeBase: original.NodeBase, Cond: installed, BranchTrue: field.Body, BranchFalse: original,
		}
	}
	return &patched
}

// parse gives the code no file name, like the library's own, so that it cannot
// be taken for a user's file in a stack trace.
func parse(code string) ast.Node {
	node, err := jsonnet.SnippetToAST("", code)
	if err != nil {
		panic(err)
	}
	node.Loc().File.DiagnosticFileName = "<std>"
	return node
}

func name(field ast.DesugaredObjectField) string { return field.Name.(*ast.LiteralString).Value }

// link points std at the builtins and puts the original's body in place of the
// placeholder. Calling the original would cost a stack frame; this costs none.
// needs lists the variables that this body takes from around node.
func link(node, body ast.Node, needs ast.Identifiers) {
	free := ast.NewIdentifierSet()
	for _, id := range node.FreeVariables() {
		switch id {
		case "std":
			free.Add(builtins)
		case placeholder:
			free.AddIdentifiers(needs)
		default:
			free.Add(id)
		}
	}
	node.SetFreeVariables(free.ToOrderedSlice())

	children := toolutils.Children(node)
	switch node := node.(type) {
	case *ast.Var:
		if node.Id == "std" {
			node.Id = builtins
		}
	case *ast.Function:
		for _, param := range node.Parameters {
			if body != nil && slices.Contains(body.FreeVariables(), param.Name) {
				needs = append(slices.Clip(needs), param.Name)
			}
		}
	case *ast.Conditional:
		if v, ok := node.BranchFalse.(*ast.Var); ok && v.Id == placeholder {
			node.BranchFalse = body
		}
	}
	for _, child := range children {
		link(child, body, needs)
	}
}
