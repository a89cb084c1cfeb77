package view

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/review/diff"
)

func diffText(r *diff.Report, full bool, s Style) []byte {
	if len(r.Changes)+len(r.Failures) == 0 {
		return nil
	}
	var out bytes.Buffer
	for _, t := range summary(r) {
		colour := Normal
		if t.Urgent {
			colour = red
		}
		fmt.Fprintln(&out, s.In(Bold, t.Title))
		for _, text := range t.Lines {
			fmt.Fprintln(&out, s.In(colour, "  "+strings.ReplaceAll(text, "\n", "\n    ")))
		}
	}
	colours := map[byte]Colour{'-': red, '+': green, '@': cyan}
	for _, section := range sections(r.Changes, full) {
		fmt.Fprintf(&out, "\n%s\n", s.In(Bold, section.title))
		for _, note := range section.notes {
			fmt.Fprintln(&out, s.In(yellow, note))
		}
		for text := range strings.Lines(section.diff) {
			fmt.Fprintln(&out, s.In(colours[text[0]], strings.TrimSuffix(text, "\n")))
		}
	}
	return fmt.Appendf(out.Bytes(), "\n%s\n", totals(r))
}
