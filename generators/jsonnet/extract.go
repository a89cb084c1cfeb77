package jsonnet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// ksonnetField is private to libraries of ksonnet's time, and Tanka drops it.
const ksonnetField = "__ksonnet"

// extractor finds the objects in an evaluation's output: at any depth of
// arrays and maps, and in strings of YAML.
type extractor struct {
	source string
	parser manifest.Parser
	// tanka takes only what Tanka does: no YAML, and no null in an array.
	tanka   bool
	objects []manifest.Object
}

func (e extractor) all(where string, v manifest.Value) ([]manifest.Object, error) {
	if v == nil {
		return nil, nil
	}
	err := e.walk(where, v, !e.tanka)
	return e.objects, err
}

func (e *extractor) walk(where string, v manifest.Value, parseText bool) (err error) {
	switch v := v.(type) {
	case nil:
		if !e.tanka {
			return nil
		}
	case []manifest.Value:
		for i, item := range v {
			if err := e.walk(fmt.Sprintf("%s[%d]", where, i), item, parseText); err != nil {
				return err
			}
		}
		return nil
	case manifest.Map:
		if e.tanka {
			delete(v, ksonnetField)
		}
		if isObject(v) {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key] == nil {
				continue
			}
			if err := e.walk(where+"."+key, v[key], parseText); err != nil {
				return err
			}
		}
		return nil
	case string:
		if !parseText || v == "" {
			break
		}
		docs, err := e.parser.Documents(e.source+": "+where, manifest.WithFinalNewline([]byte(v)))
		for _, doc := range docs {
			if err := e.walk(where, doc, false); err != nil {
				return err
			}
		}
		return err
	}
	e.objects, err = manifest.AppendObjects(e.objects, e.source, where, v)
	return err
}

// isObject takes any sign of an object, so that the check names what it lacks.
func isObject(m manifest.Map) bool {
	o := manifest.Object{Data: m}
	return o.Kind() != "" || o.Text("apiVersion") != "" || o.Name() != ""
}
