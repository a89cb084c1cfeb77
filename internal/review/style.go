package review

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/slipway/slipway/internal/printable"
)

// Style colours text if standard output is a terminal that wants it.
type Style bool

// The colours, as terminals number them.
const (
	Bold   = 1
	dim    = 2
	red    = 31
	green  = 32
	yellow = 33
	cyan   = 36
)

// TerminalStyle returns the style of standard output.
func TerminalStyle() Style {
	return Style(term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// In makes text printable, and colours it.
func (s Style) In(colour int, text string) string {
	text = printable.Text(text)
	if !s || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, text)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func indentedJSON[T any](v T) []byte {
	text, _ := json.MarshalIndent(v, "", "  ") // Strings and numbers always encode.
	return append(printable.JSON(text), '\n')
}
