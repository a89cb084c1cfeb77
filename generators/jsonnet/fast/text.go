package fast

import (
	"strings"
	"unicode/utf8"
)

// findSubstr returns where pattern starts, in code points, overlaps included.
func findSubstr(pattern, text string) []int {
	if pattern == "" {
		return nil
	}
	var found []int
	for position := 0; ; position++ {
		at := strings.Index(text, pattern)
		if at < 0 {
			return found
		}
		position += utf8.RuneCountInString(text[:at])
		found = append(found, position)
		_, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
	}
}

// flipCase changes the case of the ASCII letters from first to last.
func flipCase(text string, first, last byte) string {
	flipped := []byte(text)
	for i, b := range flipped {
		if first <= b && b <= last {
			flipped[i] ^= 'a' - 'A'
		}
	}
	return string(flipped)
}
