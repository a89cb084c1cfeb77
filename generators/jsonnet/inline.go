package jsonnet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

var errNoEnvironment = errors.New("has no inline Tanka environment")

// inlineOutput is an output's inline environments, and the objects outside them.
type inlineOutput struct {
	environments, strays []manifest.Object
}

func findInline(output manifest.Value) inlineOutput {
	var found inlineOutput
	found.add(output)
	return found
}

func (f *inlineOutput) add(v manifest.Value) {
	switch v := v.(type) {
	case []manifest.Value:
		for _, item := range v {
			f.add(item)
		}
	case manifest.Map:
		o := manifest.Object{Data: v}
		items, isList := v["items"].([]manifest.Value)
		switch {
		case isEnvironment(o):
			f.environments = append(f.environments, o)
		case o.Kind() == "" || o.Text("apiVersion") == "":
			for _, key := range slices.Sorted(maps.Keys(v)) {
				f.add(v[key])
			}
		case isList:
			f.add(items)
		default:
			f.strays = append(f.strays, o)
		}
	}
}

// outline lists the environments of the entry file, with only the names of
// those that cannot be the wanted one: to evaluate them all would be slow, and
// a problem in one would stop the others.
const outline = `
local wanted = %[2]s;
local find(v) =
  if std.isArray(v) then std.flatMap(find, v)
  else if !std.isObject(v) then []
  else if !(std.objectHas(v, 'apiVersion') && std.objectHas(v, 'kind')) then find(std.objectValues(v))
  else if v.kind == 'Environment' then [v]
  else find(std.get(v, 'items'));
local trim(output) =
  local all = find(output);
  local exact = std.any([env.metadata.name == wanted for env in all]);
  local keep(name) = if exact then name == wanted else std.member(name, wanted);
  [
    if keep(env.metadata.name) then env
    else { apiVersion: env.apiVersion, kind: env.kind, metadata: { name: env.metadata.name } }
    for env in all
  ];
local entry = import %[1]s;
if std.isFunction(entry) then trim(entry(%[3]s)) else trim(entry)
`

// named renders the inline environment that jsonnet.environment picks.
func (e *evaluation) named(ctx context.Context) ([]manifest.Object, error) {
	m := e.machine(ctx, e.tanka)
	quote := func(text string) []byte { return manifest.AppendJSON(nil, text) }
	// The outline calls the entry's function itself, so its arguments go in as variables.
	arguments := map[string]string{}
	pass := func(values map[string]string, set func(name, value string)) {
		for name, value := range values {
			set("tla:"+name, e.in.Env.Expand(value))
			arguments[name] = fmt.Sprintf("%s=std.extVar(%s)", name, quote("tla:"+name))
		}
	}
	pass(e.TLAs, m.ExtVar)
	pass(e.TLACode, m.ExtCode)
	output, err := m.run(fmt.Sprintf(outline, quote("/"+e.entry), quote(e.Environment), strings.Join(slices.Sorted(maps.Values(arguments)), ", ")))
	if err != nil {
		return nil, err
	}
	found := findInline(output)
	if len(found.environments) == 0 {
		return nil, fmt.Errorf("%s: %w for jsonnet.environment to pick", e.entry, errNoEnvironment)
	}
	return e.inline(found)
}

func (e *evaluation) inline(found inlineOutput) ([]manifest.Object, error) {
	if e.in.AllEnvironments && len(found.environments) > 1 {
		var all []manifest.Object
		for _, env := range found.environments {
			objects, err := e.inline(inlineOutput{environments: []manifest.Object{env}})
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
		}
		return all, nil
	}
	chosen, err := e.choose(found.environments)
	if err != nil {
		return nil, err
	}
	for _, o := range found.strays {
		e.in.Warnf("%s: %s is left out, as it is not in the data of %s", e.entry, o, chosen)
	}
	data := chosen.Data["data"]
	delete(chosen.Data, "data")
	source := e.entry + ": " + chosen.String()
	env, err := parseEnvironment(source, manifest.AppendJSON(nil, chosen.Data))
	if err == nil {
		err = e.place(env)
	}
	if err != nil {
		return nil, err
	}
	return env.objects(source, e.entry, chosen.String()+": data", data)
}

// choose matches as tk's --name does: a whole name, or else a part of one.
func (e *evaluation) choose(all []manifest.Object) (manifest.Object, error) {
	var exact, partial []manifest.Object
	for _, env := range all {
		if env.Name() == e.Environment {
			exact = append(exact, env)
		}
		if strings.Contains(env.Name(), e.Environment) {
			partial = append(partial, env)
		}
	}
	switch {
	case len(exact) == 1 && e.Environment != "":
		return exact[0], nil
	case len(partial) == 1:
		return partial[0], nil
	case len(exact) > 1:
		return manifest.Object{}, fmt.Errorf("%s: has %d environments named %q; rename all but one", e.entry, len(exact), e.Environment)
	case len(partial) == 0:
		return manifest.Object{}, fmt.Errorf("%s: has no environment %q; set jsonnet.environment to one of %s", e.entry, e.Environment, names(all))
	}
	return manifest.Object{}, fmt.Errorf("%s: has several environments; set jsonnet.environment to one of %s", e.entry, names(partial))
}

// maxNames keeps a list of environments short enough for Argo CD's UI.
const maxNames = 20

func names(environments []manifest.Object) string {
	var list []string
	for _, env := range environments {
		list = append(list, env.Name())
	}
	slices.Sort(list)
	if more := len(list) - maxNames; more > 0 {
		list = append(list[:maxNames], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(list, ", ")
}
