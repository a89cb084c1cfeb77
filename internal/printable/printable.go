// Package printable keeps a repository's text from acting on whatever shows it:
// a terminal, a CI log or a web page.
package printable

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// CI systems run commands that they find in a job's output.
var (
	// GitHub Actions takes a line such as "::error::text".
	lineCommand = regexp.MustCompile(`(?m)^([\s\p{Z}]*)(::[A-Za-z].*::)`)
	// GitHub Actions, Azure Pipelines and TeamCity take "##[", "##vso[" and "##teamcity[" anywhere.
	inlineCommand = regexp.MustCompile(`#(#(?:vso|teamcity)?\[)`)
)

// Text writes out each control character as an escape such as \x1b, and puts a
// backslash into anything that a CI system would take for a command. Tabs and
// line ends stay.
func Text(text string) string {
	text = escapeControls(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) string {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	})
	if strings.Contains(text, "::") {
		text = lineCommand.ReplaceAllString(text, `$1\$2`)
	}
	return inlineCommand.ReplaceAllString(text, `#\$1`)
}

// JSON is Text for an encoded JSON value. The value stays the same.
func JSON(encoded []byte) []byte {
	text := escapeControls(string(encoded), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
	return []byte(inlineCommand.ReplaceAllString(text, `\u0023$1`))
}

func escapeControls(text string, escape func(rune) string) string {
	var out strings.Builder
	// A byte that is not UTF-8 comes as U+FFFD. Some terminals would take it for a control.
	for _, r := range text {
		if isControl(r) {
			out.WriteString(escape(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isControl includes the characters that reorder text or break a line.
func isControl(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
