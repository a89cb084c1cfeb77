package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Format is a way of printing a Result.
type Format string

// The formats.
const (
	YAML Format = "yaml" // a stream of documents
	List Format = "list" // one List, in YAML
	JSON Format = "json" // one List, in JSON
)

// Objects parses the manifests.
func (r *Result) Objects() ([]manifest.Object, error) {
	return generators.Collect(r.Manifests, func(m Manifest) ([]manifest.Object, error) {
		v, err := manifest.FromJSON(m.JSON)
		data, _ := v.(manifest.Map)
		return []manifest.Object{{Data: data, Source: m.Source}}, err
	})
}

// Encode returns the manifests as text.
func (r *Result) Encode(format Format) ([]byte, error) {
	objects, err := r.Objects()
	if err != nil {
		return nil, err
	}
	items := make([]manifest.Value, len(objects))
	for i, o := range objects {
		items[i] = o.Data
	}
	list := manifest.Map{"apiVersion": "v1", "kind": "List", "items": items}
	switch format {
	case YAML:
		var out []byte
		for _, item := range items {
			out = manifest.AppendYAML(append(out, "---\n"...), item)
		}
		return out, nil
	case List:
		return manifest.AppendYAML(nil, list), nil
	case JSON:
		var out bytes.Buffer
		err := json.Indent(&out, append(manifest.AppendJSON(nil, list), '\n'), "", "  ")
		return out.Bytes(), err
	}
	return nil, fmt.Errorf("unknown format %q", format)
}
