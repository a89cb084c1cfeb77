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
	findings := phrase.Count(len(v.Findings), "finding")
	if v.Earlier != nil {
		findings = phrase.Count(len(v.Findings), "new finding")
	}
	return fmt.Appendf(out.Bytes(), "%s checked, %s\n", phrase.Count(v.Checked, "object"), findings)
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
	if v.NotApplied > 0 {
		lines = append(lines, "not checked, as Argo CD never applies them: "+phrase.Count(v.NotApplied, "object"))
	}
	if v.WithPlaceholders > 0 {
		lines = append(lines, "checked only for unknown fields, as they hold placeholders: "+phrase.Count(v.WithPlaceholders, "object"))
	}
	if v.Earlier == nil {
		return lines
	}
	if v.Earlier.Findings > 0 {
		lines = append(lines, "not shown, as the base has them too: "+phrase.Count(v.Earlier.Findings, "finding"))
	}
	var failing []string
	for _, f := range v.Earlier.Failures {
		failing = append(failing, f.App)
	}
	if len(failing) > 0 {
		lines = append(lines, "not checked, as they do not render at the base either: "+phrase.SomeOf(failing, 12))
	}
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
