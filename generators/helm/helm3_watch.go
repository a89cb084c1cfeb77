package helm

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	chart3 "helm.sh/helm/v3/pkg/chart"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	engine3 "helm.sh/helm/v3/pkg/engine"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// watcher renders with Helm 3, and reports what templateFuncs does for Helm 4.
//
// Helm 3's engine takes no custom functions. So the chart is first rendered
// with each volatile call replaced by `fail`. If that succeeds, none of them
// ran, and the output is the chart's own. Otherwise it is rendered unchanged.
type watcher struct {
	report *generators.Report
	chart  *chart3.Chart
	dir    string
	newTop func() (chartutil3.Values, error)
}

func (w watcher) render(top chartutil3.Values, values Values) (map[string]string, error) {
	if w.report.Explaining {
		if err := w.reportLookup(); err != nil {
			return nil, err
		}
	}
	// In Helm 3, keys and values follow Go's map order.
	t := trap{names: append(slices.Clip(volatileFuncs), "keys", "values")}
	t.set(w.chart, w.dir)
	t.scanValues(values, "a value of the chart in "+w.dir)
	for _, reason := range t.inText {
		w.report.Volatile(reason)
	}
	files, err := engine3.Render(w.chart, top)
	t.unset()
	if err == nil || len(t.calls) == 0 {
		return files, err
	}
	reason := cmp.Or(t.sprung(err), "the chart in "+w.dir+" calls a function whose result varies")
	top, err = w.newTop()
	if err != nil {
		return nil, err
	}
	w.report.Volatile(reason)
	return engine3.Render(w.chart, top)
}

func (w watcher) reportLookup() error {
	t := trap{names: []string{"lookup"}}
	t.set(w.chart, w.dir)
	defer t.unset()
	top, err := w.newTop()
	if err != nil || len(t.calls) == 0 {
		return err
	}
	_, err = engine3.Render(w.chart, top)
	if where := t.sprung(err); where != "" {
		w.report.Lookup(where)
	}
	return nil
}

// trap makes the calls of some functions fail.
type trap struct {
	names []string
	// calls describes each replaced call, by the number in its error.
	calls []string
	// inText describes calls in values, files and strings. Only tpl can run
	// them, and they cannot be replaced without changing the output.
	inText []string
	undo   []func()
}

// set replaces the calls in place. A copy would give subcharts new parents, and
// so rename the templates below an alias.
func (t *trap) set(c *chart3.Chart, dir string) {
	original := c.Templates
	t.undo = append(t.undo, func() { c.Templates = original })
	c.Templates = convert(c.Templates, func(f *chart3.File) *chart3.File {
		where, text := path.Join(dir, f.Name), string(f.Data)
		for _, call := range slices.Backward(t.find(text, where)) {
			start := int(call.Pos)
			text = fmt.Sprintf(`%s(fail "slipway trap %d")%s`, text[:start], len(t.calls), text[start+len(call.Ident):])
			t.calls = append(t.calls, where+" calls "+call.Ident)
		}
		return &chart3.File{Name: f.Name, Data: []byte(text)}
	})
	for _, f := range c.Files {
		if path.Ext(f.Name) != ".md" { // A README's examples are never run.
			t.scanText(string(f.Data), path.Join(dir, f.Name))
		}
	}
	for _, sub := range c.Dependencies() {
		t.set(sub, path.Join(dir, "charts", sub.Name()))
	}
}

func (t *trap) unset() {
	for _, undo := range slices.Backward(t.undo) {
		undo()
	}
}

// sprung describes the call that caused a render's error, or returns "".
func (t *trap) sprung(err error) string {
	if err == nil {
		return ""
	}
	mark := regexp.MustCompile(`slipway trap \d+`).FindString(err.Error())
	for i, call := range t.calls {
		if mark == fmt.Sprint("slipway trap ", i) {
			return call
		}
	}
	return ""
}

func (t *trap) scanValues(v manifest.Value, where string) {
	switch v := v.(type) {
	case Values:
		for _, item := range v {
			t.scanValues(item, where)
		}
	case []manifest.Value:
		for _, item := range v {
			t.scanValues(item, where)
		}
	case string:
		t.scanText(v, where)
	}
}

func (t *trap) scanText(text, where string) {
	for _, call := range t.find(text, where) {
		t.inText = append(t.inText, where+" calls "+call.Ident)
	}
}

// find returns the calls in a template, in order. One that does not parse has none.
func (t *trap) find(text, where string) []*parse.IdentifierNode {
	if !strings.Contains(text, "{{") {
		return nil
	}
	top, trees := parse.New(where), map[string]*parse.Tree{}
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return nil
	}
	var calls []*parse.IdentifierNode
	var visit func(n parse.Node, unordered bool)
	visit = func(n parse.Node, unordered bool) {
		switch n := n.(type) {
		case *parse.IdentifierNode:
			if slices.Contains(t.names, n.Ident) && (n.Ident != "keys" || !unordered) {
				calls = append(calls, n)
			}
		case *parse.StringNode:
			t.scanText(n.Text, where)
		case *parse.PipeNode:
			unordered = unordered || slices.ContainsFunc(n.Cmds, ignoresOrder)
		}
		for _, child := range children(n) {
			visit(child, unordered)
		}
	}
	for _, tree := range trees {
		visit(tree.Root, false)
	}
	slices.SortFunc(calls, func(a, b *parse.IdentifierNode) int { return cmp.Compare(a.Pos, b.Pos) })
	return calls
}

// ignoresOrder recognises the usual uses of keys that give a stable result.
func ignoresOrder(command *parse.CommandNode) bool {
	name, ok := command.Args[0].(*parse.IdentifierNode)
	return ok && slices.Contains([]string{"sortAlpha", "len", "has", "empty"}, name.Ident)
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
