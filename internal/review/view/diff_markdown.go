package view

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/printable"
)

// The sizes of a comment and its parts, in bytes. GitHub takes 65,536 characters.
const (
	maxComment = 60_000
	// A topic may always take minTopic bytes, and takes more only from the bytes that the diffs leave unused.
	minTopic   = 800
	maxTopic   = 4_000
	maxSection = 15_000
	maxLeftOut = 15_000
)

// The most characters of one line, and the most bytes that a character takes once it is escaped.
const (
	maxLine    = 600
	maxEscaped = len("&amp;")
)

func (d document) markdown(full bool) []byte {
	headline := "**Rendered objects: " + d.totals + "**\n"
	if d.totalsFirst {
		headline = "**" + d.totals + "**, against " + code(d.against, maxLine) + "\n"
	}
	if d.alarm != "" {
		headline = "**⚠️ " + d.alarm + ".** " + headline
	}
	above := slices.Concat(d.overview, d.summary)
	topics := slices.Concat(above, d.warningTopics(), d.background)

	room := maxComment - len(headline)
	blocks := make([]string, len(topics))
	for i, t := range topics {
		blocks[i] = t.markdown(minTopic)
		room -= len(blocks[i])
	}
	diffs := markdownSections(sections(d.objects, full), room, d.command)
	room -= len(diffs)
	for i, t := range topics {
		size := room + len(blocks[i])
		if !full {
			size = min(size, maxTopic)
		}
		if longer := t.markdown(size); len(longer) > len(blocks[i]) {
			room -= len(longer) - len(blocks[i])
			blocks[i] = longer
		}
	}
	return []byte(headline + strings.Join(slices.Insert(blocks, len(above), diffs), ""))
}

func (t topic) markdown(size int) string {
	mark := ""
	if t.Urgent {
		mark = "⚠️ "
	}
	var lines []string
	for _, line := range t.Lines {
		lines = append(lines, line.Text)
	}
	title := fmt.Sprintf("\n<p>%s<b>%s</b></p>", mark, t.Title)
	return title + htmlList(lines, size-len(title)) + "\n"
}

// markdownSections returns the sections that fit in room, and names the objects of the others.
func markdownSections(all []*section, room int, command string) string {
	blocks := make([]string, len(all))
	for i, s := range all {
		blocks[i] = s.markdown()
	}
	if whole := strings.Join(blocks, ""); len(whole) <= room && !slices.Contains(blocks, "") {
		return whole
	}
	var out strings.Builder
	var leftOut []*object
	for i, block := range blocks {
		if block != "" && out.Len()+len(block) <= room-maxLeftOut {
			out.WriteString(block)
		} else {
			leftOut = append(leftOut, all[i].objects...)
		}
	}
	fmt.Fprintf(&out, "\n<p><b>Left out, for lack of room.</b> <code>slipway %s</code> shows them.</p>%s\n", command, leftOutList(leftOut))
	return out.String()
}

// markdown returns "" for a section that is larger than maxSection.
func (s *section) markdown() string {
	if len(s.diff) > maxSection {
		return ""
	}
	var body strings.Builder
	for _, note := range s.notes {
		body.WriteString("<p>" + code(note, maxLine) + "</p>")
	}
	if s.diff != "" {
		fence := fenceFor(s.diff)
		body.WriteString("\n\n" + fence + "diff\n" + printable.Text(s.diff) + fence)
	}
	block := fmt.Sprintf("\n<details><summary>%s</summary>%s\n\n</details>\n", code(s.title(), maxLine), body.String())
	if len(block) > maxSection {
		return ""
	}
	return block
}

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}

// leftOutList names the objects or, if even their names do not fit, their apps.
func leftOutList(objects []*object) string {
	var names, apps []string
	seen, perApp := map[*object]bool{}, map[string]int{}
	for _, o := range objects {
		if seen[o] {
			continue
		}
		if perApp[o.change.App] == 0 {
			apps = append(apps, o.change.App)
		}
		seen[o] = true
		names = append(names, o.verb()+" "+o.String())
		perApp[o.change.App]++
	}
	if all := htmlList(names, maxComment); len(all) <= maxLeftOut {
		return all
	}
	for i, app := range apps {
		apps[i] = phrase.Count(perApp[app], "object") + " of " + app
	}
	return htmlList(apps, maxLeftOut)
}

// htmlList returns as many lines as fit in size, and counts the rest. It shortens the first line rather than leave it out.
func htmlList(lines []string, size int) string {
	var out strings.Builder
	for i, text := range lines {
		item := "<li>" + code(text, maxLine) + "</li>"
		if i == 0 && len(item) > size {
			item = "<li>" + code(text, size/maxEscaped) + "</li>"
		} else if out.Len()+len(item) > size {
			fmt.Fprintf(&out, "<li>and %d more</li>", len(lines)-i)
			break
		}
		out.WriteString(item)
	}
	return "<ul>" + out.String() + "</ul>"
}

// code shows the start of a text literally. It uses HTML, which has one sure way to escape text, unlike Markdown's own syntax.
func code(text string, characters int) string {
	oneLine := strings.Join(strings.Fields(printable.Text(text)), " ")
	return "<code>" + html.EscapeString(shorten(oneLine, max(characters, 0))) + "</code>"
}
