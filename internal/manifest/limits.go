package manifest

import (
	"bytes"
	"cmp"
	"fmt"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/limit"
)

func (p Parser) limits() *limit.Limits { return cmp.Or(p.Limits, &limit.Defaults) }

func checkDepth(doc Value, most int) error {
	if most > 0 && deeperThan(doc, most) {
		return limit.Exceeded("its nesting", most, limit.YAMLDepthVariable)
	}
	return nil
}

func deeperThan(v Value, levels int) bool {
	switch v := v.(type) {
	case Map:
		for _, item := range v {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	case []Value:
		for _, item := range v {
			if levels == 0 || deeperThan(item, levels-1) {
				return true
			}
		}
	}
	return false
}

// nodeCost stands for the memory of a node besides its text.
const nodeCost = 64

// checkAliases works out what a file's aliases expand to, without expanding
// them. Kustomize has no such guard, and the other parsers count only nodes.
func checkAliases(source string, text []byte, most limit.Size) error {
	if most == 0 || !mayHaveAliases(text) {
		return nil
	}
	var expanded limit.Size
	sizes := map[*yaml3.Node]limit.Size{}
	var measure func(*yaml3.Node) limit.Size
	measure = func(n *yaml3.Node) limit.Size {
		if n.Kind == yaml3.AliasNode {
			size, done := sizes[n.Alias]
			if !done {
				size = most + 1 // The anchor holds its own alias.
			}
			expanded = min(expanded+size, most+1)
			return size
		}
		size := nodeCost + limit.Size(len(n.Value))
		for _, child := range n.Content {
			size = min(size+measure(child), most+1)
		}
		if n.Anchor != "" {
			sizes[n] = size
		}
		return size
	}
	docs, _ := Nodes(text) // The real parser reports an error.
	measure(&yaml3.Node{Content: docs})
	if expanded <= most {
		return nil
	}
	return fmt.Errorf("%s: %w", source, limit.Exceeded("what its YAML aliases expand to", most, limit.YAMLAliasVariable))
}

// mayHaveAliases spares most files a second parse: it looks for a name that
// follows both an & and a *.
func mayHaveAliases(text []byte) bool {
	anchors := namesAfter(text, '&')
	if len(anchors) == 0 {
		return false
	}
	for name := range namesAfter(text, '*') {
		if anchors[name] {
			return true
		}
	}
	return false
}

func namesAfter(text []byte, mark byte) map[string]bool {
	names := map[string]bool{}
	for {
		i := bytes.IndexByte(text, mark)
		if i < 0 {
			return names
		}
		text = text[i+1:]
		end := bytes.IndexFunc(text, func(r rune) bool {
			return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
		})
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			names[string(text[:end])] = true
		}
	}
}
