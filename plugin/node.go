package plugin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// parseNode reads one YAML document, with its aliases and merges resolved.
// It returns an empty map if there is none.
func parseNode(source string, data []byte) (*yaml.Node, error) {
	// This finds repeated keys and alias bombs, which the node parser lets pass.
	if _, err := (manifest.Parser{}).Documents(source, data); err != nil {
		return nil, err
	}
	found := &yaml.Node{Kind: yaml.MappingNode}
	for dec := yaml.NewDecoder(bytes.NewReader(manifest.Clean(data))); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); err == io.EOF {
			return resolve(found), nil
		} else if err != nil {
			return nil, manifest.YAMLError(source, err)
		}
		switch top := doc.Content[0]; {
		case isNull(top):
		case found.Line > 0:
			return nil, fmt.Errorf("%s:%d: a second document starts here; keep one", source, top.Line)
		default:
			found = top
		}
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return resolve(n.Alias)
	}
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Line: n.Line}
	var merged []*yaml.Node
	for i := 0; i < len(n.Content); i++ {
		if n.Kind != yaml.MappingNode || i%2 == 1 || n.Content[i].Tag != "!!merge" {
			out.Content = append(out.Content, resolve(n.Content[i]))
			continue
		}
		i++
		if from := resolve(n.Content[i]); from.Kind == yaml.SequenceNode {
			merged = append(merged, from.Content...)
		} else {
			merged = append(merged, from)
		}
	}
	if len(merged) > 0 {
		taken := map[string]bool{}
		own := *out
		out.Content = nil
		for _, from := range append([]*yaml.Node{&own}, merged...) {
			for pair := range slices.Chunk(from.Content, 2) {
				if !taken[pair[0].Value] {
					taken[pair[0].Value], out.Content = true, append(out.Content, pair...)
				}
			}
		}
	}
	return out
}

// reprint writes a node for another parser, in the styles that survive the trip.
func reprint(n *yaml.Node) ([]byte, error) {
	var restyle func(*yaml.Node)
	restyle = func(n *yaml.Node) {
		switch {
		case n.Kind != yaml.ScalarNode:
			n.Style = 0
		case isNull(n):
			n.Value = "null"
		case n.Style&^yaml.TaggedStyle != 0:
			n.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
		}
		for _, child := range n.Content {
			restyle(child)
		}
	}
	restyle(n)
	return yaml.Marshal(n)
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

func textNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}
}

func scalar(n *yaml.Node) (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", errors.New("must be a single value, not a list or map; quote it if it is text")
	}
	return n.Value, nil
}

// Text that starts like a list or a command is YAML, unless its bracket opens
// a shell's test. Any other text is one item, as it is.
var (
	listText    = regexp.MustCompile(`^\s*(\[|-\s)`)
	shellTest   = regexp.MustCompile(`^\s*\[\[? [^\n]* \]\]?\s*(&&|\|\||;)`)
	commandText = regexp.MustCompile(`^\s*\{?\s*"?(command|args)"?:\s`)
)

func items(n *yaml.Node) (_ []*yaml.Node, err error) {
	if n.Kind == yaml.ScalarNode && listText.MatchString(n.Value) && !shellTest.MatchString(n.Value) {
		if n, err = parseNode("the value", []byte(n.Value)); err != nil {
			return nil, err
		}
	}
	switch {
	case n.Kind == yaml.SequenceNode:
		return n.Content, nil
	case n.Kind != yaml.ScalarNode:
		return nil, errors.New("must be a list")
	case n.Value == "":
		return nil, nil
	}
	return []*yaml.Node{n}, nil
}

func mapping(n *yaml.Node) (_ *yaml.Node, err error) {
	if n.Kind == yaml.ScalarNode {
		if n, err = parseNode("the value", []byte(n.Value)); err != nil {
			return nil, err
		}
	}
	if n.Kind != yaml.MappingNode {
		return nil, errors.New("must be a map, such as {name: value}")
	}
	return n, nil
}

func eachField(n *yaml.Node, visit func(key, value *yaml.Node) error) error {
	n, err := mapping(n)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if err := visit(pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}
