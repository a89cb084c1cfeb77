package appset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"dario.cat/mergo"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

// generate evaluates one entry of a list of generators. Depth counts the
// matrix and merge generators around it.
func (x expansion) generate(ctx context.Context, entry manifest.Map, depth int) (kind string, sets []params, err error) {
	kinds := generatorsIn(entry)
	if len(kinds) != 1 {
		return "", nil, fmt.Errorf("an entry must have one generator, not %q", kinds)
	}
	kind = kinds[0]
	switch config := entry[kind]; kind {
	case "list":
		sets, err = x.list(config)
	case "git":
		sets, err = x.git(ctx, config)
	case "clusters":
		sets, err = x.clusters(config)
	case "matrix", "merge":
		sets, err = x.combine(ctx, kind, config, depth)
	case "scmProvider", "pullRequest", "plugin":
		sets, err = x.answered(kind, config)
	case "clusterDecisionResource":
		err = ErrLive
	default:
		err = errors.New("is not a generator")
	}
	if err == nil {
		err = checkParameterSets(len(sets))
	}
	var wanted selector
	if err == nil {
		wanted, err = parseSelector(entry["selector"])
	}
	if err != nil {
		return kind, nil, fmt.Errorf("%s: %w", kind, err)
	}
	return kind, slices.DeleteFunc(sets, func(p params) bool {
		flat := map[string]string{}
		if !wanted.isEmpty() {
			flatten("", p, func(name, value string) { flat[name] = value })
		}
		return !wanted.matches(flat)
	}), nil
}

// generatorsIn names the generators in one entry of a list of generators.
func generatorsIn(entry manifest.Map) []string {
	return slices.DeleteFunc(sortedKeys(entry), func(key string) bool { return key == "selector" || entry[key] == nil })
}

func (x expansion) list(config manifest.Value) ([]params, error) {
	var list struct {
		Elements     []params
		ElementsYaml string
	}
	if err := manifest.Decode(config, &list); err != nil {
		return nil, err
	}
	for _, p := range list.Elements {
		if x.isGo() {
			break
		}
		if values, ok := p["values"].(manifest.Map); ok {
			delete(p, "values")
			for key, value := range values {
				p["values."+key] = value
			}
		}
		for _, key := range sortedKeys(p) {
			if _, ok := p[key].(string); !ok {
				return nil, fmt.Errorf("%s is not a string; quote it, or set goTemplate", key)
			}
		}
	}
	var more []params
	if err := yaml.Unmarshal([]byte(list.ElementsYaml), &more); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	return append(list.Elements, more...), nil
}

func (x expansion) combine(ctx context.Context, kind string, config manifest.Value, depth int) ([]params, error) {
	var spec struct {
		Generators []manifest.Map
		MergeKeys  []string
	}
	switch err := manifest.Decode(config, &spec); {
	case err != nil:
		return nil, err
	case depth > 1:
		return nil, errors.New("is nested more than one level deep")
	case kind == "matrix" && len(spec.Generators) != 2:
		return nil, errors.New("needs exactly two generators")
	case kind == "matrix":
		return x.matrix(ctx, spec.Generators[0], spec.Generators[1], depth+1)
	case len(spec.Generators) < 2 || len(spec.MergeKeys) == 0:
		return nil, errors.New("needs mergeKeys, and at least two generators")
	}
	return x.merge(ctx, spec.Generators, spec.MergeKeys, depth+1)
}

func (x expansion) matrix(ctx context.Context, first, second manifest.Map, depth int) (sets []params, err error) {
	_, outer, err := x.generate(ctx, first, depth)
	if err != nil {
		return nil, err
	}
	for i, a := range outer {
		x.random.setSubject("matrix", strconv.Itoa(i))
		entry, err := x.interpolate(second, a, false)
		if err != nil {
			return nil, err
		}
		_, inner, err := x.generate(ctx, entry, depth)
		if err != nil {
			return nil, err
		}
		if err := checkParameterSets(len(sets) + len(inner)); err != nil {
			return nil, err
		}
		keys := sortedKeys(a)
		for _, b := range inner {
			for _, key := range keys {
				if other, both := b[key]; both && !x.isGo() && fmt.Sprint(other) != fmt.Sprint(a[key]) {
					return nil, fmt.Errorf("its generators give %s different values; set pathParamPrefix, or rename one", key)
				}
			}
			both := params{}
			if err := cmp.Or(x.override(&both, b), x.override(&both, a)); err != nil {
				return nil, err
			}
			sets = append(sets, both)
		}
	}
	return sets, nil
}

// override lays one set over another, with the controller's own library.
func (x expansion) override(into *params, from params) (err error) {
	if !x.isGo() {
		maps.Copy(*into, from)
		return nil
	}
	defer func() {
		// The library panics if it has to put a value of any type into a map of strings.
		if recover() != nil {
			err = errors.New("Argo CD's controller crashes when a map from a list or a file is laid over " + //nolint:staticcheck // It is a name.
				"a generator's values, or a cluster's labels or annotations; give that map another name")
		}
	}()
	return mergo.Merge(into, from, mergo.WithOverride)
}

// interpolate renders a matrix's second generator with a set of the first's.
// A value that needs a parameter of the second is left for its own pass.
func (x expansion) interpolate(entry manifest.Map, p params, nested bool) (manifest.Map, error) {
	out := maps.Clone(entry)
	for kind, config := range entry {
		fields, ok := config.(manifest.Map)
		if kind == "selector" && !nested || !ok {
			continue
		}
		fields = maps.Clone(fields)
		values, inner := maps.Clone(manifest.Fields(fields, "values")), slices.Clone(manifest.Items(fields, "generators"))
		for _, key := range []string{"values", "generators", "template"} {
			delete(fields, key)
		}
		rendered, err := x.value(fields, p)
		for i := 0; err == nil && i < len(inner); i++ {
			inner[i], err = x.interpolate(manifest.Fields(inner[i]), p, true)
		}
		if err != nil {
			return nil, err
		}
		for _, key := range sortedKeys(values) {
			if done, err := x.strict.text(manifest.Text(values, key), p); err == nil {
				values[key] = done
			}
		}
		fields = manifest.Fields(rendered)
		fields["values"], fields["generators"], out[kind] = values, inner, fields
	}
	return out, nil
}

func (x expansion) merge(ctx context.Context, entries []manifest.Map, keys []string, depth int) (base []params, err error) {
	at := map[string]int{}
	for i, entry := range entries {
		_, sets, err := x.generate(ctx, entry, depth)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, p := range sets {
			id := ""
			for _, key := range keys {
				value, err := json.Marshal(p[key])
				if err != nil {
					return nil, err
				}
				id += fmt.Sprintf("%s=%s ", key, value)
			}
			if seen[id] {
				return nil, fmt.Errorf("generator %d gives %stwice, and the mergeKeys must tell its elements apart", i+1, id)
			}
			seen[id] = true
			if place, found := at[id]; i == 0 {
				at[id], base = len(base), append(base, p)
			} else if found {
				if err := x.override(&base[place], p); err != nil {
					return nil, err
				}
			}
		}
	}
	return base, nil
}
