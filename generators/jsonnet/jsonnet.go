// Package jsonnet evaluates Jsonnet, plain or as Tanka does, and finds the
// objects in its output.
package jsonnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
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
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	e, err := g.begin(in, in.Path(cmp.Or(g.Main, MainFile)))
	if err != nil {
		return nil, err
	}
	spec := path.Join(path.Dir(e.entry), specFile)
	env, err := readSpec(in.Repo, spec)
	switch {
	case err != nil:
		return nil, err
	case env != nil && g.Environment != "":
		return nil, fmt.Errorf("jsonnet.environment: picks an inline environment, but %s describes a static one; remove either", spec)
	case env != nil:
		return e.static(ctx, env, spec)
	case g.Environment != "":
		return e.named(ctx)
	}
	return e.unnamed(ctx)
}

// Evaluate returns the objects of one file among others in a directory.
func (g Generator) Evaluate(ctx context.Context, in *generators.Input, name string) ([]manifest.Object, error) {
	e, err := g.begin(in, name)
	if err != nil {
		return nil, err
	}
	if in.BareJsonnet {
		return e.bare()
	}
	if g.Environment != "" {
		if objects, err := e.named(ctx); !errors.Is(err, errNoEnvironment) {
			return objects, err
		}
	}
	return e.unnamed(ctx)
}
