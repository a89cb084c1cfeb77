package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// Node is a setting's value. Every layer is turned into YAML nodes, which keep
// a scalar's text as it was written.
type Node struct {
	*yaml.Node
	// Parser reads the YAML that a layer gives as text.
	Parser manifest.Parser
}

func (n Node) child(c *yaml.Node) Node { return Node{c, n.Parser} }

// parse reads one YAML document, with its aliases and merges resolved.
// It returns an empty map if there is none.
func parse(parser manifest.Parser, source string, data []byte) (Node, error) {
	// This finds repeated keys and alias bombs, which the node parser accepts.
	if _, err := parser.Documents(source, data); err != nil {
		return Node{}, err
	}
	docs, err := manifest.Nodes(manifest.Clean(data))
	docs = slices.DeleteFunc(docs, manifest.IsEmpty)
	switch {
	case len(docs) > 1:
		return Node{}, fmt.Errorf("%s:%d: a second document starts here; keep one", source, docs[1].Content[0].Line)
	case err != nil:
		return Node{}, manifest.YAMLError(source, err)
	case len(docs) == 0:
		return Node{&yaml.Node{Kind: yaml.MappingNode}, parser}, nil
	}
	return Node{resolve(docs[0].Content[0]), parser}, nil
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

const nullTag = "!!null"

func textNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}
}

// IsScalar reports whether the value is neither a list nor a map.
func (n Node) IsScalar() bool { return n.Kind == yaml.ScalarNode }

// Text returns a scalar as it was written.
func (n Node) Text() (string, error) {
	if !n.IsScalar() {
		return "", errors.New("must be a single value, not a list or map; quote it if it is text")
	}
	return n.Value, nil
}

// YAML returns the value for another parser. A scalar is taken to be YAML text.
func (n Node) YAML() ([]byte, error) {
	if n.IsScalar() {
		return []byte(n.Value), nil
	}
	restyle(n.Node)
	return yaml.Marshal(n.Node)
}

// restyle leaves only the styles that every parser reads back alike.
func restyle(n *yaml.Node) {
	switch {
	case n.Kind != yaml.ScalarNode:
		n.Style = 0
	case n.Tag == nullTag:
		n.Value = "null"
	case n.Style&^yaml.TaggedStyle != 0:
		n.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		restyle(child)
	}
}

// Text that starts like a list is YAML, unless its bracket opens a shell's test.
// Any other text is one item, as it is.
var (
	listText  = regexp.MustCompile(`^\s*(\[|-\s)`)
	shellTest = regexp.MustCompile(`^\s*\[\[? [^\n]* \]\]?\s*(&&|\|\||;)`)
)

// Items decodes each item of a list.
func Items[T any](n Node, decode func(Node) (T, error)) (_ []T, err error) {
	if n.IsScalar() && listText.MatchString(n.Value) && !shellTest.MatchString(n.Value) {
		n, err = parse(n.Parser, "the value", []byte(n.Value))
	}
	switch {
	case err != nil:
		return nil, err
	case n.Kind == yaml.MappingNode:
		return nil, errors.New("must be a list")
	case n.IsScalar() && n.Value != "":
		n = n.child(&yaml.Node{Content: []*yaml.Node{n.Node}})
	}
	decoded := make([]T, len(n.Content))
	for i, item := range n.Content {
		decoded[i], err = decode(n.child(item))
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return decoded, nil
}

func (n Node) mapping() (_ Node, err error) {
	if n.IsScalar() {
		n, err = parse(n.Parser, "the value", []byte(n.Value))
	}
	if err == nil && n.Kind != yaml.MappingNode {
		err = errors.New("must be a map, such as {name: value}")
	}
	return n, err
}

// EachField visits the entries of a map.
func (n Node) EachField(visit func(key string, value Node) error) error {
	n, err := n.mapping()
	for i := 0; err == nil && i < len(n.Content); i += 2 {
		err = visit(n.Content[i].Value, n.child(n.Content[i+1]))
	}
	return err
}

// String returns the value on one line, for people to read.
func (n Node) String() string {
	var parts []string
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, n.child(item).String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, fmt.Sprintf("%s: %s", n.child(pair[0]), n.child(pair[1])))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.Join(strings.Fields(n.Value), " ")
}
