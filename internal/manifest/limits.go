package manifest

import (
	"bytes"
	"fmt"
	"sync/atomic"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/limit"
)

// operatorLimits are the same for every request that a process serves.
var operatorLimits atomic.Pointer[limit.Limits]

// SetLimits replaces the default limits on YAML, for the whole process.
func SetLimits(l limit.Limits) { operatorLimits.Store(&l) }

func limits() *limit.Limits {
	if l := operatorLimits.Load(); l != nil {
		return l
	}
	return &limit.Defaults
}

func checkDepth(doc Value) error {
	if most := limits().YAMLDepth; most > 0 && deeperThan(doc, most) {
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
func checkAliases(source string, text []byte) error {
	most := limits().YAMLAliases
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
	for dec := yaml3.NewDecoder(bytes.NewReader(text)); expanded <= most; {
		var doc yaml3.Node
		if dec.Decode(&doc) != nil {
			return nil // It has ended, or is for the real parser to refuse.
		}
		measure(&doc)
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
