package argocd

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gobwas/glob/syntax"
	"github.com/gobwas/glob/syntax/ast"
)

// Match reports whether a text matches one of the globs in Argo CD's settings. An invalid pattern matches nothing.
func Match(pattern, text string) bool { return matchGlob(pattern, text, "") }

// matchGlob is Match in which * and ? stop at the separators. It parses the pattern with Argo CD's library, but matches
// with a regular expression: a branch writes the pattern, and that library's matcher can panic or take exponential time.
func matchGlob(pattern, text, separators string) bool {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == text
	}
	if pattern == "*" && separators == "" {
		return true
	}
	if len(pattern) > longestGlob {
		return false
	}
	tree, err := syntax.Parse(pattern)
	if err != nil {
		return false
	}
	character := "."
	if separators != "" {
		character = "[^" + escaped(separators) + "]"
	}
	matched, _ := regexp.MatchString("(?s)^"+asRegexp(tree, character)+"$", text) // On an error, nothing matches.
	return matched
}

const longestGlob = 16 << 10

// asRegexp translates a parsed glob. Character is the expression for "?".
func asRegexp(node *ast.Node, character string) string {
	var children []string
	for _, child := range node.Children {
		children = append(children, asRegexp(child, character))
	}
	switch value := node.Value.(type) {
	case ast.Text:
		return regexp.QuoteMeta(value.Text)
	case ast.List:
		return characterClass(value.Not, escaped(value.Chars))
	case ast.Range:
		return characterClass(value.Not, escaped(string(value.Lo))+"-"+escaped(string(value.Hi)))
	}
	switch node.Kind {
	case ast.KindSuper:
		return ".*"
	case ast.KindAny:
		return character + "*"
	case ast.KindSingle:
		return character
	case ast.KindAnyOf:
		return "(?:" + strings.Join(children, "|") + ")"
	default:
		return strings.Join(children, "")
	}
}

func characterClass(inverted bool, members string) string {
	if inverted {
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}

func escaped(characters string) string {
	var text strings.Builder
	for _, c := range characters {
		fmt.Fprintf(&text, `\x{%x}`, c)
	}
	return text.String()
}
