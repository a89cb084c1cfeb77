package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	yaml2 "go.yaml.in/yaml/v2"
	yaml3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

func splitJSON(source string, text []byte) ([]json.RawMessage, error) {
	if json.Valid(text) {
		return []json.RawMessage{text}, nil
	}
	var raws []json.RawMessage
	for dec := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		err := dec.Decode(&raw)
		if err == io.EOF {
			return raws, nil
		}
		if err != nil {
			offset := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				offset = int(syntax.Offset)
			}
			return nil, fmt.Errorf("%s:%d: invalid JSON: %w", source, lineAt(text, offset), err)
		}
		raws = append(raws, raw)
	}
}

func (p Parser) decodeJSON(source string, raws []json.RawMessage) ([]Value, error) {
	var docs []Value
	for _, raw := range raws {
		var doc Value
		repeats, err := kjson.UnmarshalStrict(raw, &doc, kjson.DisallowDuplicateFields)
		if err != nil {
			return nil, fmt.Errorf("%s: invalid JSON: %w", source, err)
		}
		for _, repeat := range repeats {
			if err := p.repeated(fmt.Sprintf("%s: %v", source, repeat)); err != nil {
				return nil, err
			}
		}
		docs = append(docs, doc)
	}
	return p.normalizeAll(source, docs)
}

func (p Parser) decodeYAML(source string, text []byte) ([]Value, error) {
	if docs, ok := readQuickly(string(text), p.quickReader()); ok {
		return docs, nil
	}
	return p.decodeWithLibrary(source, text)
}

func (p Parser) quickReader() quick {
	return quick{depthLeft: min(cmp.Or(p.limits().YAMLDepth, quickDepth), quickDepth)}
}

// decodeWithLibrary uses the YAML 1.1 parser that kubectl uses, so that `no` and
// `0755` mean here what they mean there.
func (p Parser) decodeWithLibrary(source string, text []byte) ([]Value, error) {
	text = dropInnerMarks(text)
	docs, err := readYAML(text, true)
	if err != nil && strings.HasSuffix(err.Error(), "found incompatible YAML document") {
		text = ignoreLaterDirectives(text)
		docs, err = readYAML(text, true)
	}
	if _, ok := errors.AsType[*yaml2.TypeError](err); ok {
		// Strict mode also objects to a key that overrides a merged one.
		nodes, _ := Nodes(text)
		for _, key := range RepeatedKeys(&yaml3.Node{Content: nodes}, false) {
			if err := p.repeated(fmt.Sprintf("%s:%d: key %q is repeated", source, key.Line, key.Value)); err != nil {
				return nil, err
			}
		}
		docs, err = readYAML(text, false)
	}
	if err != nil {
		return nil, fmt.Errorf("%w%s", YAMLError(source, err), likelyCause(text, err))
	}
	return p.normalizeAll(source, docs)
}

var firstContent = regexp.MustCompile(`(?m)^[^#%\s]|\z`)

// ignoreLaterDirectives follows kubectl, which cuts a stream at each --- and so
// sees the %YAML line of the first document only.
func ignoreLaterDirectives(text []byte) []byte {
	at := firstContent.FindIndex(text)[0]
	return slices.Concat(text[:at], bytes.ReplaceAll(text[at:], []byte("\n%YAML 1.2"), []byte("\n%YAML 1.1")))
}

func (p Parser) repeated(message string) error {
	if p.RepeatedKey == nil {
		return errors.New(message + "; remove one")
	}
	p.RepeatedKey(message + "; the last one wins")
	return nil
}

func readYAML(text []byte, strict bool) ([]Value, error) {
	dec := yaml2.NewDecoder(bytes.NewReader(text))
	dec.SetStrict(strict)
	var docs []Value
	for {
		var doc Value
		if err := dec.Decode(&doc); err == io.EOF {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

// Nodes parses a stream as YAML 1.2, and returns the documents before any error.
func Nodes(text []byte) (docs []*yaml3.Node, err error) {
	for dec := yaml3.NewDecoder(bytes.NewReader(text)); ; {
		doc := &yaml3.Node{}
		if err := dec.Decode(doc); err == io.EOF {
			return docs, nil
		} else if err != nil {
			return docs, err
		}
		docs = append(docs, doc)
	}
}

// IsEmpty reports whether one of Nodes' documents holds nothing.
func IsEmpty(doc *yaml3.Node) bool { return doc.Content[0].ShortTag() == "!!null" }

// RepeatedKeys finds each key that its map has had before. IgnoreCase applies to n's own keys.
func RepeatedKeys(n *yaml3.Node, ignoreCase bool) (keys []*yaml3.Node) {
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			name := child.Value
			if ignoreCase {
				name = strings.ToLower(name)
			}
			if seen[name] {
				keys = append(keys, child)
			}
			seen[name] = true
		}
		keys = append(keys, RepeatedKeys(child, false)...)
	}
	return keys
}

var yamlLine = regexp.MustCompile(`^line (\d+): `)

// YAMLError words a YAML parser's error. Those that quote the input are
// reworded, since the input may be a secret.
func YAMLError(source string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if m := yamlLine.FindStringSubmatch(message); m != nil {
		source, message = source+":"+m[1], message[len(m[0]):]
	}
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		message = "an alias has no anchor; quote a value that starts with *"
	case strings.HasPrefix(message, "invalid map key"):
		message = "a map or list is used as a key; quote a value that starts with {{"
	case strings.Contains(message, "excessive aliasing"):
		message = "nearly all of it comes from aliases, which kubectl refuses too; write some of it out"
	case strings.Contains(message, "exceeded max depth"):
		message = "its nesting is over the limit of 10000, which is kubectl's too and cannot be raised"
	case message == "found incompatible YAML document":
		message = "it asks for YAML 1.2, which kubectl refuses too; remove the %YAML line"
	case strings.HasPrefix(message, "cannot decode"):
		message = "a value does not fit its !! tag"
	}
	return fmt.Errorf("%s: invalid YAML: %s", source, message)
}

func (p Parser) normalizeAll(source string, docs []Value) ([]Value, error) {
	out := docs[:0]
	for i, doc := range docs {
		if doc == nil {
			continue
		}
		doc, err := normalize(doc)
		if err == nil {
			err = checkDepth(doc, p.limits().YAMLDepth)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", source, i+1, err)
		}
		out = append(out, doc)
	}
	return out, nil
}

// normalize turns what a decoder gives into the few types of a Value.
func normalize(v Value) (Value, error) {
	var err error
	switch v := v.(type) {
	case map[Value]Value:
		m := make(Map, len(v))
		for k, item := range v {
			key, err := keyText(k)
			if err != nil {
				return nil, err
			}
			if _, taken := m[key]; taken {
				return nil, fmt.Errorf("key %q is repeated; remove one", key)
			}
			m[key], err = normalize(item)
			if err != nil {
				return nil, under(key, err)
			}
		}
		return m, nil
	case Map:
		for key, item := range v {
			v[key], err = normalize(item)
			if err != nil {
				return nil, under(key, err)
			}
		}
	case []Value:
		for i, item := range v {
			v[i], err = normalize(item)
			if err != nil {
				return nil, under(strconv.Itoa(i), err)
			}
		}
	case string:
		if !utf8.ValidString(v) {
			return nil, errors.New("!!binary data is not text; use base64 in a plain string")
		}
	case int, int64, uint64:
		return json.Number(fmt.Sprint(v)), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, errors.New("Kubernetes has no infinity or NaN; quote the value") //nolint:staticcheck // A proper noun.
		}
		if v == 0 {
			return json.Number("0"), nil // YAML would read -0 back as 0.
		}
		text, err := json.Marshal(v)
		return json.Number(text), err
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	}
	return v, nil
}

func keyText(k Value) (string, error) {
	switch k := k.(type) {
	case string:
		if !utf8.ValidString(k) {
			return "", errors.New("a key is !!binary data, not text")
		}
		return k, nil
	case bool, int, int64, uint64:
		return fmt.Sprint(k), nil
	case float64:
		return strconv.FormatFloat(k, 'g', -1, 32), nil
	}
	return "", errors.New("a key is not a string; quote it")
}

// fieldError says where in a document an error arose.
type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Error() string { return e.path + ": " + e.err.Error() }

func under(key string, err error) error {
	if inner, ok := errors.AsType[*fieldError](err); ok {
		inner.path = key + "." + inner.path
		return inner
	}
	return &fieldError{key, err}
}
