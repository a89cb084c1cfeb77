package view

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/fleet"
)

// treeRow is one app's line.
type treeRow struct {
	app *fleet.App
	// branch is drawn before the app's name, and indent before the lines under it.
	branch, indent string
	// cells holds the branch with the name, and then the app's facts.
	cells []string
}

// columnWidths has an entry for each cell that a row can have.
type columnWidths [5]int

func treeText(apps fleet.Apps, claims []fleet.Claim, style Style) []byte {
	var rows []treeRow
	for _, app := range apps {
		rows = appendRows(rows, app, "", "")
	}
	var widths columnWidths
	for _, row := range rows {
		for i, cell := range row.cells[:len(row.cells)-1] {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out bytes.Buffer
	for _, row := range rows {
		row.write(&out, widths, style)
	}
	out.WriteString("\n")
	for _, claim := range claims {
		fmt.Fprintln(&out, style.In(yellow, "warning: "+claim.String()))
	}
	fmt.Fprintln(&out, treeTotals(apps, style))
	return out.Bytes()
}

func appendRows(rows []treeRow, app *fleet.App, branch, indent string) []treeRow {
	rows = append(rows, treeRow{app, branch, indent, append([]string{branch + app.String()}, facts(app)...)})
	for i, child := range app.Children {
		if i < len(app.Children)-1 {
			rows = appendRows(rows, child, indent+"├── ", indent+"│   ")
		} else {
			rows = appendRows(rows, child, indent+"└── ", indent+"    ")
		}
	}
	return rows
}

func (row treeRow) write(out *bytes.Buffer, widths columnWidths, style Style) {
	outcome, colour := row.app.Outcome, dim
	if outcome.Status.IsFailure() {
		colour = red
	} else if outcome.Status == fleet.Unsupported {
		colour = yellow
	}
	out.WriteString(style.In(dim, row.branch) + style.In(Bold, row.app.String()))
	for i, cell := range row.cells[1:] {
		padding := widths[i] - utf8.RuneCountInString(row.cells[i]) + 2
		out.WriteString(strings.Repeat(" ", padding) + style.In(colour, cell))
	}
	out.WriteString("\n")

	indent := row.indent + "    "
	if len(row.app.Children) > 0 {
		indent = row.indent + "│   "
	}
	writeBelow := func(colour Colour, text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(out, style.In(dim, indent)+style.In(colour, strings.TrimSuffix(line, "\n")))
		}
	}
	writeBelow(colour, outcome.Reason)
	for _, warning := range outcome.AllWarnings() {
		writeBelow(yellow, "warning: "+warning)
	}
}

func treeTotals(apps fleet.Apps, style Style) string {
	var all, objects, failed int
	for app := range apps.All() {
		all++
		objects += app.Output.Len()
		if app.Outcome.Status.IsFailure() {
			failed++
		}
	}
	text := phrase.Count(all, "app") + ", " + phrase.Count(objects, "object")
	if failed > 0 {
		text += ", " + style.In(red, fmt.Sprint(failed, " failed"))
	}
	return text
}
