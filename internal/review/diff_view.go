package review

import (
	"bytes"
	"fmt"
	"html"
	"strings"
)

func diffSummary(changes []Change) string {
	var counts [Added + 1]int
	for _, c := range changes {
		counts[c.Action]++
	}
	return fmt.Sprintf("%d deleted, %d changed, %d added", counts[Deleted], counts[Changed], counts[Added])
}

func unstableText(c Change) string {
	return "differs on every render: " + strings.Join(c.Unstable, ", ")
}

// DiffText shows changes for a terminal.
func DiffText(changes []Change, s Style) []byte {
	if len(changes) == 0 {
		return nil
	}
	var out bytes.Buffer
	colours := map[byte]int{'-': red, '+': green, '@': cyan}
	for _, c := range changes {
		fmt.Fprintln(&out, s.In(Bold, fmt.Sprintf("%s %s (%s)", c.Action, c.Object, c.App)))
		if c.Danger != "" {
			fmt.Fprintln(&out, s.In(yellow, "warning: "+c.Danger))
		}
		if len(c.Unstable) > 0 {
			fmt.Fprintln(&out, s.In(yellow, unstableText(c)))
		}
		for line := range strings.Lines(c.Diff) {
			fmt.Fprintln(&out, s.In(colours[line[0]], strings.TrimSuffix(line, "\n")))
		}
		out.WriteString("\n")
	}
	return append(out.Bytes(), diffSummary(changes)+"\n"...)
}

// maxComment leaves room under GitHub's limit of 65,536 characters.
const maxComment = 60_000

// DiffMarkdown shows changes for a pull request.
func DiffMarkdown(changes []Change, warnings []string) []byte {
	// HTML, unlike Markdown's own marks, has one sure way to escape a name.
	code := func(text string) string {
		return "<code>" + html.EscapeString(strings.Join(strings.Fields(text), " ")) + "</code>"
	}
	var blocks []string
	for _, c := range changes {
		if c.Danger != "" {
			blocks = append(blocks, fmt.Sprintf("<p>⚠️ <b>%s is deleted: %s.</b></p>", code(c.Object), c.Danger))
		}
	}
	for _, warning := range warnings {
		blocks = append(blocks, "<p>Warning: "+code(warning)+"</p>")
	}
	for _, c := range changes {
		fence, note := "```", ""
		for strings.Contains(c.Diff, fence) {
			fence += "`"
		}
		if len(c.Unstable) > 0 {
			note = "<p>" + html.EscapeString(unstableText(c)) + "</p>"
		}
		body := fmt.Sprintf("%s\n\n%sdiff\n%s%[2]s\n\n", note, fence, c.Diff)
		if len(body) > maxComment/4 {
			body = "This diff is too long for a comment."
		}
		blocks = append(blocks, fmt.Sprintf("<details><summary>%s %s in %s</summary>%s</details>", c.Action, code(c.Object), code(c.App), body))
	}
	out := bytes.NewBufferString("**Rendered objects: " + diffSummary(changes) + "**\n")
	for i, block := range blocks {
		if out.Len()+len(block) > maxComment {
			fmt.Fprintf(out, "\n%d more do not fit in a comment. Run `slipway diff` to see them.\n", len(blocks)-i)
			break
		}
		fmt.Fprintf(out, "\n%s\n", block)
	}
	return out.Bytes()
}
