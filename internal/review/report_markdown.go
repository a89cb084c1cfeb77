package review

import (
	"fmt"
	"html"
	"strings"

	"github.com/slipway/slipway/internal/printable"
)

// The sizes of a comment and its parts, in bytes. GitHub takes 65,536 characters.
const (
	maxComment = 60_000
	maxTopic   = 4_000
	maxSection = 15_000
	maxLeftOut = 15_000
)

// code shows text as it is. HTML, unlike Markdown's own marks, has one sure way to escape.
func code(text string) string {
	return "<code>" + html.EscapeString(fmt.Sprintf("%.600s", strings.Join(strings.Fields(printable.Text(text)), " "))) + "</code>"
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

func (r *Report) markdown(full bool) []byte {
	out := []byte("**Rendered objects: " + r.totals() + "**\n")
	for _, t := range append(r.summary(), topic{"Warnings", true, r.Warnings}) {
		mark := ""
		if t.Urgent {
			mark = "⚠️ "
		}
		if len(t.Lines) > 0 {
			out = fmt.Appendf(out, "\n<p>%s<b>%s</b></p>%s\n", mark, t.Title, htmlList(t.Lines, maxTopic))
		}
	}
	var leftOut []*Change
	for _, s := range r.sections(full) {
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
	return fmt.Sprintf("\n<details><summary>%s</summary>%s\n\n%sdiff\n%s%[3]s\n\n</details>\n", code(s.title), notes, fence, printable.Text(s.diff))
}

// leftOutList names the objects or, if even their names do not fit, their apps.
func leftOutList(changes []*Change) string {
	var objects, apps []string
	seen, perApp := map[*Change]bool{}, map[string]int{}
	for _, c := range changes {
		if seen[c] {
			continue
		}
		if perApp[c.App] == 0 {
			apps = append(apps, c.App)
		}
		seen[c], objects = true, append(objects, c.Action.String()+" "+c.String())
		perApp[c.App]++
	}
	if all := htmlList(objects, maxComment); len(all) <= maxLeftOut {
		return all
	}
	for i, app := range apps {
		apps[i] = count(perApp[app], "object") + " of " + app
	}
	return htmlList(apps, maxLeftOut)
}
