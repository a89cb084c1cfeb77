package review

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/printable"
)

// Err names every app that could not be rendered, and so was not checked.
func (v *Verdict) Err() error {
	var problems []error
	for _, f := range v.Failures {
		problems = append(problems, fmt.Errorf("%s: %s", f.App, f.Error))
	}
	return errors.Join(problems...)
}

func (f Finding) String() string {
	text := strings.Join(slices.DeleteFunc([]string{f.File, f.Object, f.Field, f.Message}, func(part string) bool { return part == "" }), ": ")
	if f.App != "" {
		text += " (" + f.App + ")"
	}
	return text
}

// These escape the message and the properties of a GitHub workflow command.
var (
	commandMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// View shows the verdict as "text", as "json", or as annotations for "github".
func (v *Verdict) View(format string, s Style) []byte {
	if format == "json" {
		return indentedJSON(v)
	}
	var out bytes.Buffer
	for _, f := range v.Findings {
		switch {
		case format != "github":
			fmt.Fprintln(&out, s.In(red, f.String()))
		case f.InCheckout:
			file := commandProperty.Replace(printable.Text(f.File))
			fmt.Fprintf(&out, "::error file=%s::%s\n", file, commandMessage.Replace(printable.Text(f.String())))
		default:
			fmt.Fprintf(&out, "::error::%s\n", commandMessage.Replace(printable.Text(f.String())))
		}
	}
	gap := func(title string, counts map[string]int) {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
		}
		if text := title + ": " + strings.Join(parts, ", "); len(parts) > 0 && format == "github" {
			fmt.Fprintf(&out, "::notice::%s\n", commandMessage.Replace(printable.Text(text)))
		} else if len(parts) > 0 {
			fmt.Fprintln(&out, s.In(yellow, text))
		}
	}
	gap("not checked, with no schema (--crds adds some)", v.NoSchema)
	gap("not held to a project, as it was not seen (--argocd-config adds some)", v.NoProject)
	return fmt.Appendf(out.Bytes(), "%s checked, %s\n", count(v.Checked, "object"), count(len(v.Findings), "finding"))
}
