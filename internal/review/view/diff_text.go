package view

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

func (d document) text(full bool, s Style) []byte {
	totals := d.totals
	if d.alarm != "" {
		totals = s.In(red, d.alarm+": "+d.totals)
	}
	var out bytes.Buffer
	if d.totalsFirst {
		fmt.Fprintln(&out, totals)
	}
	for _, t := range slices.Concat(d.overview, d.summary, d.background) {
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
	for _, section := range sections(d.objects, full) {
		fmt.Fprintf(&out, "\n%s\n", s.In(Bold, section.title()))
		for _, note := range section.notes {
			fmt.Fprintln(&out, s.In(yellow, note))
		}
		for text := range strings.Lines(section.diff) {
			fmt.Fprintln(&out, s.In(colours[text[0]], strings.TrimSuffix(text, "\n")))
		}
	}
	if d.totalsFirst && len(d.objects) == 0 {
		return out.Bytes()
	}
	if out.Len() > 0 {
		fmt.Fprintln(&out)
	}
	return fmt.Appendln(out.Bytes(), totals)
}
