// Package view shows a fleet, a diff's report or a check's verdict as text, Markdown, JSON,
// HTML, Mermaid or GitHub annotations. What it is given has no secrets left to hide.
package view

import (
	"encoding/json"
	"fmt"

	"github.com/slipway/slipway/internal/printable"
)

// Style says whether text is coloured.
type Style bool

// The styles.
const (
	Plain    Style = false
	Coloured Style = true
)

// Colour is a colour or a weight, as terminals number them.
type Colour int

// The colours.
const (
	Normal Colour = 0
	Bold   Colour = 1
	dim    Colour = 2
	red    Colour = 31
	green  Colour = 32
	yellow Colour = 33
	cyan   Colour = 36
)

// In makes text printable, and colours it.
func (s Style) In(colour Colour, text string) string {
	text = printable.Text(text)
	if s == Plain || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, text)
}

func indentedJSON[T any](v T) []byte {
	text, _ := json.MarshalIndent(v, "", "  ") // Strings and numbers always encode.
	return append(printable.JSON(text), '\n')
}
