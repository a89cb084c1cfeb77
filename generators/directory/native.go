package directory

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// nativeObjects reads a file as Argo CD does, which passes over a YAML file
// whose first document is no object, and never a JSON file.
func nativeObjects(in *generators.Input, name string, data []byte) ([]manifest.Object, error) {
	if Skipped(data) {
		return nil, nil
	}
	text, parser := manifest.Clean(data), manifest.Parser{RepeatedKey: in.Warn}
	objects, err := parser.Parse(name, text)
	if path.Ext(name) == ".json" {
		if docs, _ := parser.Documents(name, text); err == nil && len(docs) != 1 {
			err = fmt.Errorf("%s: Argo CD takes exactly one object from a JSON file", name)
		}
		return objects, err
	}
	for part := range bytes.SplitSeq(text, []byte("\n---")) {
		docs, fault := parser.Documents(name, part)
		if fault == nil && len(docs) == 0 {
			continue
		}
		if kind, _ := manifest.Get(append(docs, nil)[0], "kind").(string); kind != "" || hasAllKeys(text) {
			break
		}
		if _, found := manifest.ParseFound(name, text); !errors.Is(found, manifest.ErrNotManifests) || errors.Is(found, manifest.ErrMiscased) {
			in.Warnf("%s: Argo CD passes over it, as its first document is no object", name)
		}
		return nil, nil
	}
	return objects, err
}

func hasAllKeys(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
}
