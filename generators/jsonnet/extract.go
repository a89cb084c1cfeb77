package jsonnet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// extract finds the objects in an evaluation's JSON: at any depth of arrays
// and maps, and in strings of YAML.
func extract(source, text string) ([]manifest.Object, error) {
	docs, err := manifest.Parser{}.Documents(source, []byte(text))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	e := extractor{source: source}
	err = e.walk("output", docs[0], true)
	return e.objects, err
}

type extractor struct {
	source  string
	objects []manifest.Object
}

func (e *extractor) walk(where string, v manifest.Value, parseText bool) (err error) {
	switch v := v.(type) {
	case nil:
		return nil
	case []manifest.Value:
		for i, item := range v {
			if err := e.walk(fmt.Sprintf("%s[%d]", where, i), item, parseText); err != nil {
				return err
			}
		}
		return nil
	case manifest.Map:
		if isObject(v) {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if err := e.walk(where+"."+key, v[key], parseText); err != nil {
				return err
			}
		}
		return nil
	case string:
		if !parseText || v == "" {
			break
		}
		docs, err := manifest.Parser{}.Documents(e.source+": "+where, []byte(v))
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
