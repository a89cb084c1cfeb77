package clusterapi

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

// outline is a template with a harmless word in place of each value. Values go
// into the raw text, as in clusterctl, so what they did to it shows only by
// parsing it both ways.
type outline struct {
	pieces []piece
	prefix string
	word   *regexp.Regexp
}

// checkStructure refuses a value that reaches beyond the scalar it stands in.
func checkStructure(parser manifest.Parser, source string, pieces []piece) error {
	// No text holds its own hash, so nothing else can be taken for a word.
	sum := sha256.Sum256([]byte(join(pieces)))
	o := outline{pieces: pieces, prefix: fmt.Sprintf("v%x", sum[:8])}
	o.word = regexp.MustCompile(o.prefix + `(\d+)v`)
	want, outlineErr := o.parse(func(int) bool { return false })
	if outlineErr != nil {
		if _, err := parser.Documents(source, []byte(join(pieces))); err == nil {
			return fmt.Errorf("%w; a variable may stand for a value there, but not for keys or documents", manifest.YAMLError(source, outlineErr))
		}
		return manifest.YAMLError(source, outlineErr)
	}
	if o.holds(want, func(int) bool { return true }) {
		return nil
	}
	// Values are added in order, and the one that tips it is named.
	fine, bad := -1, len(pieces)-1
	for bad-fine > 1 {
		if middle := (fine + bad) / 2; o.holds(want, func(i int) bool { return i <= middle }) {
			fine = middle
		} else {
			bad = middle
		}
	}
	return fmt.Errorf("%s:%d: the value of %s would change the YAML around it, by adding keys or documents or ending its string; quote or escape it for that place",
		source, pieces[bad].line, pieces[bad].variable)
}

// text is a piece's value if filled says so, and otherwise its word.
func (o outline) text(i int, filled func(int) bool) string {
	if o.pieces[i].variable == "" || filled(i) {
		return o.pieces[i].text
	}
	return o.prefix + strconv.Itoa(i) + "v"
}

// parse returns a node whose content is the documents.
func (o outline) parse(filled func(int) bool) (*yaml.Node, error) {
	var text strings.Builder
	for i := range o.pieces {
		text.WriteString(o.text(i, filled))
	}
	docs, err := manifest.Nodes([]byte(text.String()))
	return &yaml.Node{Content: docs}, err
}

func (o outline) holds(want *yaml.Node, filled func(int) bool) bool {
	got, err := o.parse(filled)
	return err == nil && comparison{o, filled}.same(want, got)
}

type comparison struct {
	outline
	filled func(int) bool
}

const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

func (c comparison) same(want, got *yaml.Node) bool {
	switch {
	case want.Anchor != got.Anchor, want.Style&yaml.TaggedStyle != got.Style&yaml.TaggedStyle, (want.Tag == "!!merge") != (got.Tag == "!!merge"):
		return false
	case c.isBare(want) && got.Kind != yaml.ScalarNode:
		return isFlat(got)
	case want.Kind != got.Kind:
		return false
	case want.Kind == yaml.SequenceNode && want.Style == yaml.FlowStyle && len(want.Content) == 1 && c.isBare(want.Content[0]):
		return isFlat(got)
	case want.Kind == yaml.ScalarNode && c.word.MatchString(want.Value):
		return c.sameScalar(want, got)
	}
	return want.Value == got.Value && slices.EqualFunc(want.Content, got.Content, c.same)
}

// isBare reports whether a node is one value with nothing around it, which
// leaves its type to the value.
func (c comparison) isBare(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value != "" && c.word.FindString(n.Value) == n.Value
}

// isFlat accepts what providers' templates ask for, such as a list of address
// ranges, as long as it brings no key.
func isFlat(n *yaml.Node) bool {
	if n.Kind == yaml.MappingNode {
		return len(n.Content) == 0
	}
	return n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, func(item *yaml.Node) bool {
		return item.Kind != yaml.ScalarNode || item.Anchor != "" || item.Style&yaml.TaggedStyle != 0
	})
}

// insideQuotes matches text that leaves a quoted string open.
var insideQuotes = map[yaml.Style]*regexp.Regexp{
	yaml.SingleQuotedStyle: regexp.MustCompile(`^(?:[^']|'')*$`),
	yaml.DoubleQuotedStyle: regexp.MustCompile(`(?s)^(?:[^"\\]|\\.)*$`),
}

func (c comparison) sameScalar(want, got *yaml.Node) bool {
	if c.isBare(want) && got.Style != 0 {
		return true // The value brought its own quotes.
	}
	inside, contained := insideQuotes[want.Style&quoted], true
	full := c.word.ReplaceAllStringFunc(want.Value, func(word string) string {
		i, _ := strconv.Atoi(word[len(c.prefix) : len(word)-1])
		text := c.text(i, c.filled)
		contained = contained && (inside == nil || inside.MatchString(text))
		return text
	})
	if inside != nil {
		return contained && want.Style == got.Style
	}
	// Only white space may differ: the rest could have been lost to a comment.
	return slices.Equal(strings.Fields(full), strings.Fields(got.Value))
}
