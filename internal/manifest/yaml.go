package manifest

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxImplicitKey is well under the 1024 characters that YAML allows a key
// with no "?" before it.
const maxImplicitKey = 512

// AppendYAML appends v as one block-style document with sorted keys.
//
// The YAML libraries each quote for one version of the language, and leave
// strings such as "=" bare. Here a string is bare only if YAML 1.1 and 1.2
// both read it as a string.
func AppendYAML(b []byte, v Value) []byte {
	return appendBlock(b, v, 0)
}

// appendBlock writes v from the current column, which is indent, to a line's end.
func appendBlock(b []byte, v Value, indent int) []byte {
	switch v := v.(type) {
	case Map:
		if len(v) == 0 {
			break
		}
		for i, key := range sortedKeys(v) {
			if i > 0 {
				b = pad(b, indent)
			}
			b = appendField(appendKey(b, key, indent), v[key], indent)
		}
		return b
	case []Value:
		if len(v) == 0 {
			break
		}
		for i, item := range v {
			if i > 0 {
				b = pad(b, indent)
			}
			b = appendBlock(append(b, "- "...), item, indent+2)
		}
		return b
	case string:
		if fitsLiteral(v) {
			return appendLiteral(b, v, max(indent, 2))
		}
		return append(appendString(b, v), '\n')
	}
	return append(AppendJSON(b, v), '\n')
}

func appendKey(b []byte, key string, indent int) []byte {
	start := len(b)
	b = appendString(b, key)
	if len(b)-start > maxImplicitKey {
		b = pad(append(appendString(append(b[:start], "? "...), key), '\n'), indent)
	}
	return append(b, ':')
}

func appendField(b []byte, v Value, indent int) []byte {
	if m, ok := v.(Map); ok && len(m) > 0 {
		return appendBlock(pad(append(b, '\n'), indent+2), v, indent+2)
	}
	if list, ok := v.([]Value); ok && len(list) > 0 {
		return appendBlock(pad(append(b, '\n'), indent), v, indent)
	}
	return appendBlock(append(b, ' '), v, indent+2)
}

func pad(b []byte, n int) []byte {
	const spaces = "                                "
	for ; n > len(spaces); n -= len(spaces) {
		b = append(b, spaces...)
	}
	return append(b, spaces[:n]...)
}

func appendString(b []byte, s string) []byte {
	if fitsPlain(s) {
		return append(b, s...)
	}
	return appendQuoted(b, s)
}

var (
	// quantity matches 100m and 512Mi, which no YAML version takes for a number.
	quantity = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?([mshdkMGT]|ms|[KMGT]i)$`)
	longFlag = regexp.MustCompile(`^--?[A-Za-z]`)
)

func fitsPlain(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	if !unicode.IsLetter(first) && first != '/' && !longFlag.MatchString(s) {
		return quantity.MatchString(s)
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	if last := s[len(s)-1]; last == ':' || last == ' ' || strings.Contains(s, ": ") || strings.Contains(s, " #") {
		return false
	}
	return isPlainText(s) && !strings.Contains(s, "\n") && !strings.Contains(s, "\t")
}

// fitsLiteral leaves out text that would need an indentation or keep indicator.
func fitsLiteral(s string) bool {
	if !strings.Contains(s, "\n") || strings.ContainsAny(s[:1], " \t\n") || strings.HasSuffix(s, "\n\n") {
		return false
	}
	return isPlainText(s)
}

func appendLiteral(b []byte, s string, indent int) []byte {
	body, ended := strings.CutSuffix(s, "\n")
	b = append(b, '|')
	if !ended {
		b = append(b, '-')
	}
	b = append(b, '\n')
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			b = append(pad(b, indent), line...)
		}
		b = append(b, '\n')
	}
	return b
}

// Stream returns objects as a YAML stream.
func Stream(objects []Object) []byte {
	stream := []byte{}
	for _, o := range objects {
		stream = AppendYAML(append(stream, "---\n"...), o.Data)
	}
	return stream
}
