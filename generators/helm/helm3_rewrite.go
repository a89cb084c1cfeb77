package helm

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/slipway/slipway/internal/stable"
)

const (
	// dispatchCall, followed by a function's quoted name, takes the place of that name. It reaches dispatcher.Call.
	dispatchCall = `(lookup "" "" "" "slipway").slipway.Call `
	// rewriteFunc is the name under which the dispatcher rewrites the text that is given to tpl.
	rewriteFunc = "rewrite"
)

// rewriter sends the calls of some functions to the dispatcher. It adds and removes no line.
type rewriter struct {
	names []string
	// done holds the result for each text.
	done map[string]string
}

func newRewriter(names []string) *rewriter {
	return &rewriter{names: append(names, "tpl"), done: map[string]string{}}
}

// edit replaces a range of a template's text.
type edit struct {
	start, end int
	text       string
}

// rewrite leaves a text that does not parse as it is, for the engine to report.
func (r *rewriter) rewrite(text string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	if done, found := r.done[text]; found {
		return done
	}
	var out strings.Builder
	copied := 0
	for _, e := range r.edits(text) {
		out.WriteString(text[copied:e.start] + e.text)
		copied = e.end
	}
	r.done[text] = out.String() + text[copied:]
	return r.done[text]
}

func (r *rewriter) edits(text string) (edits []edit) {
	if !slices.ContainsFunc(r.names, func(name string) bool { return strings.Contains(text, name) }) {
		return nil
	}
	top, trees := parse.New("template"), map[string]*parse.Tree{}
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return nil
	}
	var visit func(n parse.Node)
	visit = func(n parse.Node) {
		below := children(n)
		if name, isListed := r.listed(n); isListed && name != "tpl" {
			// Outside the first word of a command, a function is called with no arguments.
			edits = append(edits, replace(n, "("+dispatchCall+strconv.Quote(name)+")"))
		} else if command, isCommand := n.(*parse.CommandNode); isCommand {
			if name, isListed := r.listed(command.Args[0]); isListed {
				edits = append(edits, commandEdits(text, name, command)...)
				below = below[1:]
			}
		}
		for _, child := range below {
			visit(child)
		}
	}
	for _, tree := range trees {
		visit(tree.Root)
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return edits
}

func (r *rewriter) listed(n parse.Node) (name string, isListed bool) {
	identifier, ok := n.(*parse.IdentifierNode)
	if !ok {
		return "", false
	}
	return identifier.Ident, slices.Contains(r.names, identifier.Ident)
}

// replace is for a name or a number, whose String is its text in the template.
func replace(n parse.Node, text string) edit {
	return edit{int(n.Position()), int(n.Position()) + len(n.String()), text}
}

func commandEdits(text, name string, command *parse.CommandNode) []edit {
	if name == "tpl" {
		if len(command.Args) == 1 {
			return nil
		}
		opening := replace(command.Args[0], "tpl ("+dispatchCall+strconv.Quote(rewriteFunc))
		end := endOfOperand(text, opening.end)
		return []edit{opening, {end, end, ")"}}
	}
	edits := []edit{replace(command.Args[0], dispatchCall+strconv.Quote(name))}
	for _, arg := range command.Args {
		// A constant such as 1e3 takes the type of its parameter, which for a random function is int.
		if number, ok := arg.(*parse.NumberNode); ok && number.IsInt && slices.Contains(stable.Functions, name) {
			edits = append(edits, replace(number, strconv.FormatInt(number.Int64, 10)))
		}
	}
	return edits
}

// token matches, after any white space, a quoted text, a run of other characters, or one delimiter.
var token = regexp.MustCompile(`\A(\s*)("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|[^\s"'` + "`" + `()|}]+|.)`)

// endOfOperand returns where the operand that follows an offset ends. The parser records only where things start.
func endOfOperand(text string, from int) int {
	at, depth := from, 0
	for {
		match := token.FindStringSubmatch(text[at:])
		if match == nil {
			return at
		}
		space, word := match[1], match[2]
		isDelimiter := word == ")" || word == "|" || word == "}"
		if depth == 0 && at > from && (space != "" || isDelimiter) {
			return at
		}
		switch word {
		case "(":
			depth++
		case ")":
			depth--
		}
		at += len(match[0])
	}
}

var dispatchedCall = regexp.MustCompile(regexp.QuoteMeta(dispatchCall) + `"(\w+)"`)

// withoutRewrites makes an error name functions as the template does. Failed is the function that was called last.
func withoutRewrites(message, failed string) string {
	failedCall := "at <" + strings.TrimSpace(dispatchCall) + ">: error calling Call:"
	message = strings.ReplaceAll(message, failedCall, "at <"+failed+">: error calling "+failed+":")
	return dispatchedCall.ReplaceAllString(message, "$1")
}

func children(n parse.Node) []parse.Node {
	switch n := n.(type) {
	case *parse.ListNode:
		if n != nil {
			return n.Nodes
		}
	case *parse.ActionNode:
		return []parse.Node{n.Pipe}
	case *parse.IfNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			return []parse.Node{n.Pipe}
		}
	case *parse.PipeNode:
		return convert(n.Cmds, func(command *parse.CommandNode) parse.Node { return command })
	case *parse.CommandNode:
		return n.Args
	case *parse.ChainNode:
		return []parse.Node{n.Node}
	}
	return nil
}
