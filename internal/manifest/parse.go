package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/limit"
)

// ErrNotManifests means that a file holds other data, such as Helm values.
var ErrNotManifests = errors.New("holds no Kubernetes objects")

// ErrMiscased is ErrNotManifests for a file that has an object's keys in the wrong case.
var ErrMiscased = fmt.Errorf("%w, as apiVersion, kind and metadata must be spelled exactly so", ErrNotManifests)

// Parser reads manifests the way kubectl does. The zero value is strict.
type Parser struct {
	// RepeatedKey, when set, is told of a repeated key, and the last one
	// wins. Otherwise a repeated key is an error.
	RepeatedKey func(message string)
	// Limits bound nesting and aliases. If nil, the defaults do.
	Limits *limit.Limits
}

// Lenient returns a Parser in which the last of two equal keys wins. Warn may be nil.
func (p Parser) Lenient(warn func(message string)) Parser {
	p.RepeatedKey = warn
	if warn == nil {
		p.RepeatedKey = func(string) {}
	}
	return p
}

// Parse is Parser.Parse with the default limits.
func Parse(source string, data []byte) ([]Object, error) {
	return Parser{}.Parse(source, data)
}

// Parse reads a YAML or JSON stream in which every document must be an object.
func (p Parser) Parse(source string, data []byte) ([]Object, error) {
	text, err := p.Text(source, data)
	if err != nil {
		return nil, err
	}
	docs, err := p.decode(source, WithFinalNewline(text))
	if err != nil {
		return nil, err
	}
	return objects(source, docs)
}

// Documents reads a stream of any values, leaving out empty documents.
func (p Parser) Documents(source string, data []byte) ([]Value, error) {
	text, err := p.Text(source, data)
	if err != nil {
		return nil, err
	}
	return p.decode(source, text)
}

// StringDocuments is Documents for a string, which it seldom has to copy.
func (p Parser) StringDocuments(source, text string) ([]Value, error) {
	// The quick reader gives up on everything else that Clean would change or Screen would refuse.
	if !strings.HasPrefix(text, lfsPointerStart) && !strings.Contains(text, conflictStart) {
		if docs, ok := readQuickly(text, p.quickReader()); ok {
			return docs, nil
		}
	}
	return p.Documents(source, []byte(text))
}

func (p Parser) decode(source string, text []byte) ([]Value, error) {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return p.decodeYAML(source, text)
	}
	raws, jsonErr := splitJSON(source, text)
	if jsonErr == nil {
		return p.decodeJSON(source, raws)
	}
	// Flow-style YAML starts the same way.
	docs, err := p.decodeYAML(source, text)
	if err != nil && path.Ext(source) == ".json" {
		return nil, jsonErr
	}
	return docs, err
}

// appleDoubleMagic starts the binary file ._a.yaml, in which macOS keeps the attributes of a.yaml.
const appleDoubleMagic = "\x00\x05\x16\x07"

// ParseFound is Parse for a file that was found rather than named, and so may
// hold something else. It returns ErrNotManifests only when nothing in the
// file suggests an object: a broken manifest must never be skipped.
func (p Parser) ParseFound(source string, data []byte) ([]Object, error) {
	if bytes.HasPrefix(data, []byte(appleDoubleMagic)) {
		return nil, fmt.Errorf("%s: %w", source, ErrNotManifests)
	}
	text, err := p.Text(source, data)
	if err != nil {
		return nil, err
	}
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	docs, err := p.decode(source, WithFinalNewline(text))
	if err != nil {
		if has("apiVersion") || has("kind") || has("metadata") {
			return nil, err
		}
		return nil, fmt.Errorf("%s: %w", source, ErrNotManifests)
	}
	meant := len(docs) == 0 || LooksLikeManifest(text)
	for _, doc := range docs {
		meant = meant || meantAsObject(doc)
	}
	switch {
	case meant:
		return objects(source, docs)
	case slices.ContainsFunc(docs, isMiscased):
		return nil, fmt.Errorf("%s: %w", source, ErrMiscased)
	}
	return nil, fmt.Errorf("%s: %w", source, ErrNotManifests)
}

func isMiscased(doc Value) bool {
	m, _ := doc.(Map)
	keys := map[string]bool{}
	for key := range m {
		keys[strings.ToLower(key)] = true
	}
	return keys["kind"] && (keys["apiversion"] || keys["metadata"])
}

func meantAsObject(doc Value) bool {
	m, _ := doc.(Map)
	has := func(key string) bool { _, ok := m[key]; return ok }
	return has("kind") || has("metadata") && (has("apiVersion") || has("spec") || has("data"))
}

// LooksLikeManifest reports whether cleaned text has the three keys of an object.
func LooksLikeManifest(text []byte) bool {
	text = WithoutNUL(text)
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if !bytes.Contains(text, []byte(key+":")) && !bytes.Contains(text, []byte(key+`"`)) && !bytes.Contains(text, []byte(key+`\"`)) {
			return false
		}
	}
	return true
}

// HasExtension reports whether a file is named as YAML or JSON.
func HasExtension(name string) bool {
	ext := path.Ext(name)
	return ext == ".yaml" || ext == ".yml" || ext == ".json"
}

func objects(source string, docs []Value) ([]Object, error) {
	var out []Object
	for i, doc := range docs {
		var err error
		out, err = AppendObjects(out, source, fmt.Sprintf("document %d", i+1), doc)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// AppendObjects appends v, or its items if it is a List. The error for a value
// that is no object says where it stands in source.
func AppendObjects(out []Object, source, where string, v Value) ([]Object, error) {
	m, ok := v.(Map)
	if !ok {
		return nil, fmt.Errorf("%s: %s is %s, not a Kubernetes object", source, where, TypeOf(v))
	}
	o := Object{Data: m, Source: source}
	// Argo CD and kubectl unpack a top-level items array whatever the kind.
	items, isList := m["items"].([]Value)
	if !isList {
		if raw, has := m["items"]; has && raw == nil && strings.HasSuffix(o.Kind(), "List") && m["spec"] == nil && m["status"] == nil {
			return out, nil
		}
		return append(out, o), nil
	}
	for i, item := range items {
		var err error
		out, err = AppendObjects(out, source, fmt.Sprintf("%s, items[%d]", where, i), item)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}
