package fast

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// pad fills text out to the code's width.
func (c code) pad(text string) string {
	spaces := strings.Repeat(" ", max(0, c.width-utf8.RuneCountInString(text)))
	if c.left {
		return text + spaces
	}
	return spaces + text
}

// number converts n for %d or %f, and reports false where the original
// overflows. strconv would be more accurate, and so give other digits:
// Jsonnet scales, rounds and divides in floating point.
func (c code) number(n float64) (string, bool) {
	fill := 0
	if c.zero && !c.left {
		fill = c.width
	}
	if c.verb != 'f' && c.verb != 'F' {
		sign := c.sign(n <= -1)
		return sign + digits(math.Floor(math.Abs(n)), max(fill-len(sign), c.precision)), true
	}

	places := c.precision
	if places < 0 {
		places = 6
	}
	scale := math.Pow(10, float64(places))
	// The conversion forbids a fused multiply-add, which rounds differently.
	scaled := float64(math.Abs(n)*scale) + 0.5
	if math.IsInf(scaled, 0) {
		return "", false
	}
	var fraction string
	if places > 0 {
		fraction = "." + digits(math.Mod(math.Floor(scaled), scale), places)
	} else if c.alt {
		fraction = "."
	}
	sign := c.sign(n < 0)
	return sign + digits(math.Floor(scaled/scale), fill-len(sign)-len(fraction)) + fraction, true
}

func (c code) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.plus:
		return "+"
	case c.blank:
		return " "
	}
	return ""
}

// digits writes a whole number with zeros in front, up to the least length.
func digits(n float64, least int) string {
	var text []byte
	for ; n > 0 || len(text) < max(least, 1); n = math.Floor(n / 10) {
		text = append(text, '0'+byte(math.Mod(n, 10)))
	}
	slices.Reverse(text)
	return string(text)
}
