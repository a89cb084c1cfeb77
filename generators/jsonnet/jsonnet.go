// Package jsonnet evaluates Jsonnet and finds the objects in its output.
// It is not a public API.
package jsonnet

import (
	"cmp"
	"context"
	"fmt"
	"path"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/jsonnet/fast"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// The files that mark a Jsonnet project.
const (
	MainFile    = "main.jsonnet"
	ProjectFile = "jsonnetfile.json"
)

// Generator evaluates one entry file.
type Generator struct {
	Main    string
	Libs    []string
	ExtVars map[string]string
	ExtCode map[string]string
	TLAs    map[string]string
	TLACode map[string]string
	// Environment picks one of several inline Tanka environments.
	Environment string

	// Plain keeps go-jsonnet's own standard library.
	Plain bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(_ context.Context, in *generators.Input) ([]manifest.Object, error) {
	return g.Evaluate(in, in.Path(cmp.Or(g.Main, MainFile)))
}

// Evaluate returns the objects of the named file.
func (g Generator) Evaluate(in *generators.Input, name string) ([]manifest.Object, error) {
	in.Step("jsonnet " + name)
	if _, err := in.Repo.ReadFile(name); err != nil {
		return nil, err
	}
	search, err := g.searchPath(in)
	if err != nil {
		return nil, err
	}
	vm := NewVM(g.Plain)
	vm.SetTraceOut(in.Report)
	vm.Importer(&importer{files: in.Repo, search: search, read: map[string]gojsonnet.Contents{}})
	bind := func(vars map[string]string, set func(name, value string)) {
		for name, value := range vars {
			set(name, in.Env.Expand(value))
		}
	}
	bind(g.ExtVars, vm.ExtVar)
	bind(g.ExtCode, vm.ExtCode)
	bind(g.TLAs, vm.TLAVar)
	bind(g.TLACode, vm.TLACode)

	node, _, err := vm.ImportAST("", "/"+name)
	if err != nil {
		return nil, explain(name, err)
	}
	text, err := vm.Evaluate(node)
	if err != nil {
		return nil, explain(name, err)
	}
	return extract(name, text)
}

// NewVM returns the evaluator that slipway uses everywhere.
func NewVM(plain bool) *gojsonnet.VM {
	vm := gojsonnet.MakeVM()
	if !plain {
		fast.Install(vm)
	}
	return vm
}

// searchPath lists where an import is looked for after the importing file's
// directory: Argo CD's places, then those of a jsonnet-bundler project.
func (g Generator) searchPath(in *generators.Input) ([]string, error) {
	var dirs []string
	for i := range g.Libs {
		dir := in.Path(g.Libs[len(g.Libs)-1-i])
		kind, err := in.Repo.Kind(dir)
		if err != nil {
			return nil, fmt.Errorf("jsonnet.libs: %w", err)
		}
		if kind != repo.Dir {
			in.Warnf("jsonnet.libs: %s is not a directory; a path is relative to the app unless it starts with /", dir)
		}
		dirs = append(dirs, dir)
	}
	root, found := in.Repo.FindUp(in.Dir, ProjectFile)
	if !found {
		root = in.Dir
	}
	return append(dirs, in.Dir, path.Join(root, "lib"), path.Join(in.Dir, "lib"), path.Join(in.Dir, "vendor"), path.Join(root, "vendor")), nil
}
