package clusterapi

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
)

// template is a text cut at its expressions, so that it is known which part
// of the result came from which variable.
type template struct {
	source string
	// namespace is where its objects go.
	namespace string
	segments  []segment
}

// segment is literal text or, if it has a node, one ${...}.
type segment struct {
	text string
	node *parse.FuncNode
	line int
}

var (
	// spacedName is the old spelling, ${ NAME }, which clusterctl still takes.
	spacedName = regexp.MustCompile(`\$\{\s*([\w$]+)\s*\}`)
	dollarPair = regexp.MustCompile(`\$[${]`)
)

// maxBraces bounds the search for an expression's end.
const maxBraces = 64

func parseTemplate(source, text string) (*template, error) {
	t := &template{source: source}
	text = spacedName.ReplaceAllString(text, "$${$1}")
	for line := 1; ; {
		at := dollarPair.FindStringIndex(text)
		if at == nil {
			t.segments = append(t.segments, segment{text: text})
			return t, nil
		}
		t.segments = append(t.segments, segment{text: text[:at[0]]})
		line += strings.Count(text[:at[0]], "\n")
		text = text[at[0]:]
		if text[1] == '$' {
			t.segments, text = append(t.segments, segment{text: "$"}), text[2:]
			continue
		}
		s, ok := leadingExpression(text)
		if !ok {
			return nil, fmt.Errorf("%s:%d: a ${ starts no valid expression; write ${NAME} or ${NAME:=default}, or $${ for the text itself", source, line)
		}
		s.line, line = line, line+strings.Count(s.text, "\n")
		t.segments, text = append(t.segments, s), text[len(s.text):]
	}
}

// leadingExpression lets the library's parser say at which brace it ends.
func leadingExpression(text string) (segment, bool) {
	end := 0
	for range maxBraces {
		next := strings.IndexByte(text[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		if tree, err := parse.Parse(text[:end]); err == nil {
			node, ok := tree.Root.(*parse.FuncNode)
			return segment{text: text[:end], node: node}, ok
		}
	}
	return segment{}, false
}

// Variable is a name that a template uses.
type Variable struct {
	Name     string
	Default  string
	Required bool
}

// variables lists them in order of appearance. As in clusterctl, the first use
// decides: any argument counts as a default, and a name that stands only
// inside another's argument is never required.
func (t *template) variables() []Variable {
	var found []Variable
	seen := map[string]bool{}
	add := func(v Variable) {
		if !seen[v.Name] {
			seen[v.Name], found = true, append(found, v)
		}
	}
	var inner []string
	for _, s := range t.segments {
		if s.node == nil {
			continue
		}
		v := Variable{Name: s.node.Param, Required: len(s.node.Args) == 0}
		if len(s.node.Args) == 1 && slices.Contains([]string{"=", ":=", ":-", ":?", ":+"}, s.node.Name) {
			if text, ok := s.node.Args[0].(*parse.TextNode); ok {
				v.Default = text.Value
			}
		}
		add(v)
		inner = append(inner, namesIn(s.node)...)
	}
	for _, name := range inner {
		add(Variable{Name: name})
	}
	return found
}

func namesIn(node *parse.FuncNode) []string {
	names := []string{node.Param}
	for _, arg := range node.Args {
		if inner, ok := arg.(*parse.FuncNode); ok {
			names = append(names, namesIn(inner)...)
		}
	}
	return names
}

// piece is a segment's part of the result.
type piece struct {
	text string
	// variable is empty where the text is the template's own, as a default is.
	variable string
	line     int
}

func (t *template) evaluate(vars values) ([]piece, error) {
	pieces := make([]piece, len(t.segments))
	for i, s := range t.segments {
		if s.node == nil {
			pieces[i].text = s.text
			continue
		}
		text, err := s.evaluate(vars)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", t.source, s.line, err)
		}
		pieces[i] = piece{text: text, line: s.line}
		names := namesIn(s.node)
		if at := slices.IndexFunc(names, func(name string) bool { return vars.text(name) != "" }); at >= 0 && text != "" {
			pieces[i].variable = names[at]
		}
	}
	return pieces, nil
}

func (s segment) evaluate(vars values) (text string, err error) {
	defer func() {
		// The library slices out of range for a negative length.
		if recover() != nil {
			err = fmt.Errorf("the substring of %s has a negative length", s.node.Param)
		}
	}()
	return envsubst.Eval(s.text, vars.text)
}

func (t *template) expand(vars values) (string, error) {
	pieces, err := t.evaluate(vars)
	return join(pieces), err
}

func join(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	return text.String()
}
