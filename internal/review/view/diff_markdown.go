package view

import (
	"fmt"
	"html"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/review/diff"
)

// The sizes of a comment and its parts, in bytes. GitHub takes 65,536 characters.
const (
	maxComment = 60_000
	maxTopic   = 4_000
	maxSection = 15_000
	maxLeftOut = 15_000
)

// code shows text literally. It uses HTML, which has one sure way to escape text, unlike Markdown's own syntax.
func code(text string) string {
	oneLine := strings.Join(strings.Fields(printable.Text(text)), " ")
	return "<code>" + html.EscapeString(fmt.Sprintf("%.600s", oneLine)) + "</code>"
}

// htmlList returns as many lines as fit in size, and counts the rest.
func htmlList(lines []string, size int) string {
	var out strings.Builder
	for i, text := range lines {
		item := "<li>" + code(text) + "</li>"
		if out.Len()+len(item) > size {
			fmt.Fprintf(&out, "<li>and %d more</li>", len(lines)-i)
			break
		}
		out.WriteString(item)
	}
	return "<ul>" + out.String() + "</ul>"
}

func diffMarkdown(r *diff.Report, full bool) []byte {
	out := []byte("**Rendered objects: " + totals(r) + "**\n")
	for _, t := range append(summary(r), topic{Title: "Warnings", Lines: r.Warnings, Urgent: true}) {
		mark := ""
		if t.Urgent {
			mark = "⚠️ "
		}
		if len(t.Lines) > 0 {
			out = fmt.Appendf(out, "\n<p>%s<b>%s</b></p>%s\n", mark, t.Title, htmlList(t.Lines, maxTopic))
		}
	}
	var leftOut []*diff.Change
	for _, s := range sections(r.Changes, full) {
		if block := s.markdown(); len(block) <= maxSection && len(out)+len(block) <= maxComment-maxLeftOut {
			out = append(out, block...)
		} else {
			leftOut = append(leftOut, s.changes...)
		}
	}
	if len(leftOut) > 0 {
		out = fmt.Appendf(out, "\n<p><b>Left out, for lack of room.</b> <code>slipway diff</code> shows them.</p>%s\n", leftOutList(leftOut))
	}
	return out
}

func (s section) markdown() string {
	fence, notes := "```", ""
	for strings.Contains(s.diff, fence) {
		fence += "`"
	}
	for _, note := range s.notes {
		notes += "<p>" + code(note) + "</p>"
	}
	block := fence + "diff\n" + printable.Text(s.diff) + fence
	return fmt.Sprintf("\n<details><summary>%s</summary>%s\n\n%s\n\n</details>\n", code(s.title), notes, block)
}

// leftOutList names the objects or, if even their names do not fit, their apps.
func leftOutList(changes []*diff.Change) string {
	var objects, apps []string
	seen, perApp := map[*diff.Change]bool{}, map[string]int{}
	for _, c := range changes {
		if seen[c] {
			continue
		}
		if perApp[c.App] == 0 {
			apps = append(apps, c.App)
		}
		seen[c] = true
		objects = append(objects, c.Action.String()+" "+c.String())
		perApp[c.App]++
	}
	if all := htmlList(objects, maxComment); len(all) <= maxLeftOut {
		return all
	}
	for i, app := range apps {
		apps[i] = phrase.Count(perApp[app], "object") + " of " + app
	}
	return htmlList(apps, maxLeftOut)
}
