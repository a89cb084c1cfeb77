package view

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/review/fleet"
)

var mermaidText = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "\n", " ")

func treeMermaid(apps fleet.Apps, claims []fleet.Claim) []byte {
	var out strings.Builder
	out.WriteString("flowchart LR\n  classDef failed stroke:red,stroke-width:2px\n  classDef skipped stroke-dasharray:4\n")
	// An app and its repeats are one box.
	boxes := map[string]string{}
	box := func(app *fleet.App) string {
		if boxes[app.Key] == "" {
			boxes[app.Key] = fmt.Sprint("app", len(boxes))
		}
		return boxes[app.Key]
	}
	for app := range apps.All() {
		fmt.Fprintf(&out, "  %s[\"%s\"]%s\n", box(app), mermaidLabel(app), mermaidClass(app.Outcome.Status))
		for _, child := range app.Children {
			fmt.Fprintf(&out, "  %s --> %s\n", box(app), box(child))
		}
	}
	for _, claim := range claims {
		fmt.Fprintf(&out, "  %%%% %s\n", mermaidText.Replace(claim.String()))
	}
	return []byte(printable.Text(out.String()))
}

func mermaidLabel(app *fleet.App) string {
	label := mermaidText.Replace(app.String())
	for _, fact := range append(facts(app), app.Outcome.Reason) {
		if fact != "" {
			label += "<br>" + mermaidText.Replace(fmt.Sprintf("%.200s", fact))
		}
	}
	return label
}

func mermaidClass(status fleet.Status) string {
	switch {
	case status.IsFailure():
		return ":::failed"
	case status == fleet.Unsupported:
		return ":::skipped"
	}
	return ""
}
