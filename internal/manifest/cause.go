package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// mistakes are common causes of a syntax error that the parser's message does not name.
var mistakes = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^[ -]*\x{a0}|:\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`^\s*//`), "is a // comment, which neither YAML nor JSON has"},
}

// likelyCause returns a clause to follow a syntax error, or "".
func likelyCause(text []byte, err error) string {
	at := 1
	if m := yamlLine.FindStringSubmatch(strings.TrimPrefix(err.Error(), "yaml: ")); m != nil {
		at, _ = strconv.Atoi(m[1])
	}
	lines := bytes.Split(text, []byte("\n"))
	// The parser often notices a line or two late, and sometimes counts from zero.
	for _, n := range []int{at, at - 1, at - 2, at + 1} {
		for _, mistake := range mistakes {
			if n >= 1 && n <= len(lines) && mistake.line.Match(lines[n-1]) {
				return fmt.Sprintf(" (line %d %s)", n, mistake.cause)
			}
		}
	}
	return ""
}
