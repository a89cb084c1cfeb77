package fast

import (
	"strings"
	"unicode/utf8"
)

// maxWidth bounds widths and precisions. The original pads by recursion, so
// whether a wide one works is for it to decide.
const maxWidth = 64

// code is one conversion of a format string, such as %(name)-8.2f.
type code struct {
	key                          string
	keyed                        bool
	alt, zero, left, blank, plus bool
	width                        int
	precision                    int // -1 when absent
	verb                         byte
}

// planFormat splits a format string into steps of [text, key, code, isString, check]:
// literal text, then the value at key, converted by code unless that is null.
// check marks a field's first use, as asking whether it exists is slow.
// The last step may have text only. It returns nil for what is left to the
// original: rare conversions, a malformed string, a wrong number of values.
func planFormat(format string, positional bool, count int) any {
	var steps []any
	var text strings.Builder
	seen := map[string]bool{}
	for {
		literal, rest, found := strings.Cut(format, "%")
		text.WriteString(literal)
		if !found {
			break
		}
		if after, escaped := strings.CutPrefix(rest, "%"); escaped {
			text.WriteByte('%')
			format = after
			continue
		}
		c, after, ok := parseCode(rest)
		if !ok || !positional && !c.keyed {
			return nil
		}
		step := []any{text.String(), c.key, nil, c.verb == 's', !positional && !seen[c.key]}
		seen[c.key] = true
		if positional {
			step[1] = len(steps)
		}
		if c.verb != 's' || c.width > 0 {
			step[2] = rest[:len(rest)-len(after)]
		}
		steps = append(steps, step)
		text.Reset()
		format = after
	}
	if positional && len(steps) != count {
		return nil
	}
	if text.Len() > 0 {
		steps = append(steps, []any{text.String(), nil})
	}
	return steps
}

// parseCode reads the conversion that follows a percent sign, if it is one of ours.
func parseCode(s string) (c code, rest string, ok bool) {
	s, c.keyed = strings.CutPrefix(s, "(")
	if c.keyed {
		c.key, s, ok = strings.Cut(s, ")")
		if !ok {
			return c, "", false
		}
	}
	rest = strings.TrimLeft(s, "#0- +")
	has := func(flag string) bool { return strings.Contains(s[:len(s)-len(rest)], flag) }
	c.alt, c.zero, c.left, c.blank, c.plus = has("#"), has("0"), has("-"), has(" "), has("+")

	c.width, rest = leadingNumber(rest)
	c.precision = -1
	if after, found := strings.CutPrefix(rest, "."); found {
		c.precision, rest = leadingNumber(after)
	}
	if rest == "" || strings.IndexByte("sdiufF", rest[0]) < 0 || max(c.width, c.precision) > maxWidth {
		return c, "", false
	}
	c.verb = rest[0]
	return c, rest[1:], true
}

// leadingNumber stops counting once past maxWidth, so that it cannot overflow.
func leadingNumber(s string) (n int, rest string) {
	for ; s != "" && '0' <= s[0] && s[0] <= '9'; s = s[1:] {
		n = min(n*10+int(s[0]-'0'), maxWidth+1)
	}
	return n, s
}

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
