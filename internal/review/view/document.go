package view

import "github.com/slipway/slipway/internal/review/diff"

// document is a report of diff or verify, worded and ordered. Each format only lays it out.
type document struct {
	// command is "diff" or "verify", and against says what was compared with.
	command, against string
	// alarm has the words for a result that the totals do not tell, or is "".
	alarm, totals string
	// totalsFirst repeats the totals at the top of the text view.
	totalsFirst bool
	// overview is not a part of the page, which has the tree of apps.
	overview []topic
	// summary is what a reader should know before reading any diff, and background matters less than the diffs.
	summary, background []topic
	// warnings are not a part of the text view, because the command prints them on standard error.
	warnings []string
	objects  []*object
	apps     []diff.App
	problems []pageProblem
}

// layOut shows a document as "text", "markdown" or "html".
func (d document) layOut(format string, full bool, style Style) []byte {
	switch format {
	case "markdown":
		return d.markdown(full)
	case "html":
		return d.page()
	}
	return d.text(full, style)
}

func (d document) warningTopics() []topic {
	return withLines(topic{Title: "Warnings", Lines: entries(d.warnings), Urgent: true})
}
