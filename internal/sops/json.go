package sops

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	yaml "go.yaml.in/yaml/v3"
)

// jsonFile holds JSON as YAML nodes, which keep the order of keys.
type jsonFile struct {
	top    *yaml.Node
	meta   fields
	binary bool
}

func parseJSON(text []byte, binary bool) (file, error) {
	// This also bounds the nesting, before readJSON recurses.
	if !json.Valid(text) {
		return nil, errors.New("is not valid JSON, in which SOPS stores JSON and binary files")
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	top, err := readJSON(dec)
	if err != nil {
		return nil, err
	}
	return &jsonFile{top, takeMetadata(top), binary}, nil
}

func readJSON(dec *json.Decoder) (*yaml.Node, error) {
	token, err := dec.Token()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case nil:
		n.Tag, n.Value = "!!null", "null"
	case string:
		n.Tag = "!!str"
	case json.Delim:
		n.Kind, n.Value = yaml.SequenceNode, ""
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for dec.More() {
			child, err := readJSON(dec)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = dec.Token()
	}
	return n, err
}

func (f *jsonFile) metadata() fields { return f.meta }

func (f *jsonFile) decrypt(w *walker) ([]byte, error) {
	if f.binary {
		if len(f.top.Content) != 2 || f.top.Content[0].Value != "data" {
			return nil, errors.New("was not encrypted as a binary file")
		}
		v, err := w.value(place{}.under("data"), f.top.Content[1].Value)
		return []byte(spell(v)), err
	}
	if _, err := w.node(place{}, f.top); err != nil {
		return nil, err
	}
	compact, err := appendJSON(nil, f.top)
	var out bytes.Buffer
	if err != nil || json.Indent(&out, compact, "", "\t") != nil {
		return nil, errors.New("cannot be written as JSON once decrypted")
	}
	return append(out.Bytes(), '\n'), nil
}

func appendJSON(out []byte, n *yaml.Node) ([]byte, error) {
	if n.Kind == yaml.ScalarNode {
		var v scalar
		if err := n.Decode(&v); err != nil {
			return nil, err
		}
		text, err := json.Marshal(v)
		return append(out, text...), err
	}
	brackets, separators := "[]", ",,"
	if n.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, child := range n.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		var err error
		out, err = appendJSON(out, child)
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}
