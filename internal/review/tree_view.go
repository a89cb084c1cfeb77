package review

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/printable"
)

type treeView struct {
	tree   Tree
	claims []Claim
	style  Style
}

// View shows the tree as "text", "mermaid" or "json".
func (t Tree) View(format string, style Style) ([]byte, error) {
	claims, err := t.claims()
	v := treeView{t, claims, style}
	switch format {
	case "json":
		return v.json(), err
	case "mermaid":
		return v.mermaid(), err
	}
	return v.text(), err
}

// facts returns an app's generator, destination, objects and time.
func facts(n *Node) []string {
	where := strings.TrimSuffix(n.Destination.Cluster()+"/"+n.Destination.Namespace, "/")
	switch took := max(n.Took, time.Millisecond).Round(time.Millisecond).String(); {
	case n.Repeat:
		return []string{"(shown elsewhere)"}
	case n.Error != "":
		return []string{"failed", where}
	case n.Skipped != "":
		return []string{"not rendered", where}
	case n.Generator == "":
		return []string{"", "", count(len(n.Manifests), "app"), took}
	default:
		return []string{n.Generator, where, count(len(n.Manifests), "object"), took}
	}
}

type treeRow struct {
	node *Node
	// branch comes before the name, and below before the lines under it.
	branch, below string
	cells         []string
}

func treeRows(t Tree, indent string, top bool) (rows []treeRow) {
	for i, n := range t {
		branch, below := "├── ", "│   "
		if top {
			branch, below = "", ""
		} else if i == len(t)-1 {
			branch, below = "└── ", "    "
		}
		rows = append(rows, treeRow{n, indent + branch, indent + below, append([]string{indent + branch + n.String()}, facts(n)...)})
		rows = append(rows, treeRows(n.Children, indent+below, false)...)
	}
	return rows
}

func (v treeView) text() []byte {
	var out bytes.Buffer
	rows := treeRows(v.tree, "", true)
	var widths [5]int
	for _, row := range rows {
		for i, cell := range row.cells[:len(row.cells)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		v.row(&out, row, widths)
	}
	out.WriteString("\n")
	for _, claim := range v.claims {
		fmt.Fprintln(&out, v.style.In(yellow, "warning: "+claim.String()))
	}
	var all, objects, failed int
	for n := range v.tree.All() {
		all, objects = all+1, objects+len(n.Manifests)
		if n.Error != "" {
			failed++
		}
	}
	fmt.Fprintf(&out, "%s, %s", count(all, "app"), count(objects, "object"))
	if failed > 0 {
		out.WriteString(", " + v.style.In(red, fmt.Sprint(failed, " failed")))
	}
	return append(out.Bytes(), '\n')
}

func (v treeView) row(out *bytes.Buffer, row treeRow, widths [5]int) {
	n, colour := row.node, dim
	if n.Error != "" {
		colour = red
	} else if n.Skipped != "" {
		colour = yellow
	}
	out.WriteString(v.style.In(dim, row.branch) + v.style.In(Bold, n.String()))
	for i, cell := range row.cells[1:] {
		out.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(row.cells[i])+2) + v.style.In(colour, cell))
	}
	out.WriteString("\n")
	under := func(colour int, text string) {
		bar := "    "
		if len(n.Children) > 0 {
			bar = "│   "
		}
		for line := range strings.Lines(text) {
			fmt.Fprintln(out, v.style.In(dim, row.below+bar)+v.style.In(colour, strings.TrimSuffix(line, "\n")))
		}
	}
	under(colour, n.Error+n.Skipped)
	for _, warning := range n.warnings() {
		under(yellow, "warning: "+warning)
	}
}

var mermaidText = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "\n", " ")

func (v treeView) mermaid() []byte {
	out := bytes.NewBufferString("flowchart LR\n  classDef failed stroke:red,stroke-width:2px\n  classDef skipped stroke-dasharray:4\n")
	ids := map[string]string{}
	id := func(n *Node) string {
		key := n.identity
		if ids[key] == "" {
			ids[key] = fmt.Sprint("app", len(ids))
		}
		return ids[key]
	}
	for n := range v.tree.All() {
		label := mermaidText.Replace(n.String())
		for _, fact := range append(facts(n), n.Error+n.Skipped) {
			if fact != "" {
				label += "<br>" + mermaidText.Replace(fmt.Sprintf("%.200s", fact))
			}
		}
		class := ""
		if n.Error != "" {
			class = ":::failed"
		} else if n.Skipped != "" {
			class = ":::skipped"
		}
		fmt.Fprintf(out, "  %s[\"%s\"]%s\n", id(n), label, class)
		for _, child := range n.Children {
			fmt.Fprintf(out, "  %s --> %s\n", id(n), id(child))
		}
	}
	for _, claim := range v.claims {
		fmt.Fprintf(out, "  %%%% %s\n", mermaidText.Replace(claim.String()))
	}
	return []byte(printable.Text(out.String()))
}

type jsonNode struct {
	Kind         string             `json:"kind"`
	Name         string             `json:"name"`
	Namespace    string             `json:"namespace"`
	Project      string             `json:"project,omitempty"`
	Generator    string             `json:"generator,omitempty"`
	Destination  argocd.Destination `json:"destination,omitzero"`
	Objects      int                `json:"objects"`
	Milliseconds int64              `json:"milliseconds"`
	Error        string             `json:"error,omitempty"`
	NotRendered  string             `json:"notRendered,omitempty"`
	Warnings     []string           `json:"warnings,omitempty"`
	Repeat       bool               `json:"repeat,omitempty"`
	Apps         []jsonNode         `json:"apps,omitempty"`
}

func jsonNodes(t Tree) (nodes []jsonNode) {
	for _, n := range t {
		nodes = append(nodes, jsonNode{
			n.Kind, n.Name, n.Namespace, n.Project, n.Generator, n.Destination, len(n.Manifests), n.Took.Milliseconds(),
			n.Error, n.Skipped, n.warnings(), n.Repeat, jsonNodes(n.Children),
		})
	}
	return nodes
}

func (v treeView) json() []byte {
	return indentedJSON(struct {
		Apps   []jsonNode `json:"apps"`
		Claims []Claim    `json:"claimedTwice"`
	}{jsonNodes(v.tree), append([]Claim{}, v.claims...)})
}
