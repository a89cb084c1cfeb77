package view

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/review/check"
)

// Check shows a verdict as "text", as "json", or as annotations for "github".
func Check(v *check.Verdict, format string, style Style) []byte {
	if format == "json" {
		return indentedJSON(v)
	}
	var out bytes.Buffer
	for _, f := range v.Findings {
		if format == "github" {
			fmt.Fprintln(&out, annotation(f))
		} else {
			fmt.Fprintln(&out, style.In(red, f.String()))
		}
	}
	for _, gap := range gaps(v) {
		if format == "github" {
			fmt.Fprintln(&out, "::notice::"+escapeMessage(gap))
		} else {
			fmt.Fprintln(&out, style.In(yellow, gap))
		}
	}
	return fmt.Appendf(out.Bytes(), "%s checked, %s\n", phrase.Count(v.Checked, "object"), phrase.Count(len(v.Findings), "finding"))
}

// gaps says what could not be checked.
func gaps(v *check.Verdict) (lines []string) {
	add := func(title string, counts map[string]int) {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
		}
		if len(parts) > 0 {
			lines = append(lines, title+": "+strings.Join(parts, ", "))
		}
	}
	add("not checked, with no schema (--crds adds some)", v.NoSchema)
	add("not held to a project, as it was not seen (--argocd-config adds some)", v.NoProject)
	return lines
}

// These escape the message and the properties of a GitHub workflow command.
var (
	commandMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func escapeMessage(text string) string { return commandMessage.Replace(printable.Text(text)) }

func annotation(f check.Finding) string {
	if !f.InCheckout {
		return "::error::" + escapeMessage(f.String())
	}
	return "::error file=" + commandProperty.Replace(printable.Text(f.File)) + "::" + escapeMessage(f.String())
}
