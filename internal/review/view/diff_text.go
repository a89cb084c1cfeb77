package view

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/review/diff"
)

func diffText(r *diff.Report, full bool, s Style) []byte {
	if isQuiet(r) && !full {
		return nil
	}
	var out bytes.Buffer
	objects := objectsOf(r)
	for _, t := range slices.Concat(changedApps(r), summary(r, objects, full), background(r, full)) {
		colour := Normal
		if t.Urgent {
			colour = red
		}
		fmt.Fprintln(&out, s.In(Bold, t.Title))
		for _, line := range t.Lines {
			fmt.Fprintln(&out, s.In(colour, "  "+strings.ReplaceAll(line.Text, "\n", "\n    ")))
		}
	}
	colours := map[byte]Colour{'-': red, '+': green, '@': cyan}
	for _, section := range sections(objects, full) {
		fmt.Fprintf(&out, "\n%s\n", s.In(Bold, section.title()))
		for _, note := range section.notes {
			fmt.Fprintln(&out, s.In(yellow, note))
		}
		for text := range strings.Lines(section.diff) {
			fmt.Fprintln(&out, s.In(colours[text[0]], strings.TrimSuffix(text, "\n")))
		}
	}
	if out.Len() > 0 {
		fmt.Fprintln(&out)
	}
	if words := alarm(r); words != "" {
		return fmt.Appendln(out.Bytes(), s.In(red, words+": "+totals(r)))
	}
	return fmt.Appendln(out.Bytes(), totals(r))
}

// isQuiet reports whether the text view is empty, which scripts take to mean that nothing changes.
func isQuiet(r *diff.Report) bool {
	return r.Status != diff.StatusChanged && alarm(r) == "" && len(r.Changes)+len(r.Unknown)+len(r.Failures) == 0
}
