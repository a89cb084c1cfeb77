// Package clusterapi renders a Cluster API template as `clusterctl generate
// cluster` does.
package clusterapi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Generator renders one template for one cluster.
type Generator struct {
	// Template is a file, or a directory in which Flavor chooses one.
	Template      string
	Flavor        string
	Variables     map[string]string
	VariablesFile string
	Link          string
	Protect       bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(_ context.Context, in *generators.Input) ([]manifest.Object, error) {
	in.Step("render the cluster template of " + in.Dir)
	vars, err := g.values(in, in.Decrypt)
	if err != nil {
		return nil, err
	}
	if err := vars.checkBuiltIn(); err != nil {
		return nil, err
	}
	templates, err := g.load(in, vars)
	if err != nil {
		return nil, err
	}
	link, err := g.linkTemplate()
	if err != nil {
		return nil, err
	}
	if err := g.checkVariables(in, vars, append(slices.Clip(templates), link)); err != nil {
		return nil, err
	}
	var objects []manifest.Object
	for _, t := range templates {
		more, err := t.render(in, vars)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	url, err := link.expand(vars)
	if err != nil {
		return nil, err
	}
	if err := addLinks(objects, url); err != nil {
		return nil, err
	}
	if g.Protect {
		protect(objects)
	}
	return objects, nil
}

// checkVariables reports all the missing names at once.
func (g Generator) checkVariables(in *generators.Input, vars values, templates []*template) error {
	var files, missing []string
	used := map[string]bool{}
	for _, t := range templates {
		for _, use := range t.variables() {
			used[fold(use.Name)] = true
			v, set := vars[fold(use.Name)]
			switch {
			case v.compound:
				return fmt.Errorf("%s: %s is a list or map, which clusterctl reads as empty; quote it", v.origin, use.Name)
			case v.retyped:
				in.Warnf("%s: %s is taken as written, but clusterctl would respell it; quote it", v.origin, use.Name)
			case !set && use.Required:
				files, missing = append(files, t.source), append(missing, use.Name)
			}
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return fmt.Errorf("%s: value for variables [%s] is not set; give them in clusterapi.variables or clusterapi.variablesFile",
			strings.Join(slices.Compact(files), ", "), strings.Join(slices.Compact(missing), ", "))
	}
	// A misspelt name would otherwise leave the default in force unnoticed.
	for _, name := range slices.Sorted(maps.Keys(g.Variables)) {
		if !used[fold(name)] && !slices.Contains(builtIn, fold(name)) {
			in.Warnf("%s: does not use %s, which clusterapi.variables sets", templates[len(templates)-2].source, name)
		}
	}
	return nil
}

func (t *template) render(in *generators.Input, vars values) ([]manifest.Object, error) {
	pieces, err := t.evaluate(vars)
	if err != nil {
		return nil, err
	}
	if err := checkStructure(in.Parser, t.source, pieces); err != nil {
		return nil, err
	}
	objects, err := in.Parser.Lenient(in.Warn).Parse(t.source, []byte(join(pieces)))
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		if err := retarget(o, t.namespace); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
	}
	return objects, nil
}
