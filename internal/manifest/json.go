package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// AppendJSON appends v as compact JSON with sorted keys.
//
// Argo CD reads JSON with a YAML parser, which refuses or folds some
// characters that encoding/json leaves bare. This text means the same to both.
func AppendJSON(b []byte, v Value) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case json.Number:
		return appendNumber(b, v)
	case string:
		return appendQuoted(b, v)
	case []Value:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendJSON(b, item)
		}
		return append(b, ']')
	case Map:
		b = append(b, '{')
		var onStack [8]string // Most maps have no more keys.
		for i, key := range appendSortedKeys(onStack[:0], v) {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendJSON(append(appendQuoted(b, key), ':'), v[key])
		}
		return append(b, '}')
	}
	panic(fmt.Sprintf("manifest: %T is not a Value", v))
}

// FromJSON reads back what AppendJSON wrote.
func FromJSON(text string) (Value, error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var v Value
	err := dec.Decode(&v)
	return v, err
}

func sortedKeys(m Map) []string { return appendSortedKeys(nil, m) }

func appendSortedKeys(keys []string, m Map) []string {
	keys = slices.Grow(keys, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// appendNumber adds the point without which YAML 1.1 reads 1e+21 as a string.
func appendNumber(b []byte, n json.Number) []byte {
	if mantissa, exponent, ok := strings.Cut(string(n), "e"); ok && !strings.Contains(mantissa, ".") {
		return append(b, mantissa+".0e"+exponent...)
	}
	return append(b, n...)
}

func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	for s != "" {
		plain := 0
		for plain < len(s) && s[plain]-' ' < 0x7f-' ' && s[plain] != '"' && s[plain] != '\\' {
			plain++
		}
		b = append(b, s[:plain]...)
		r, size := utf8.DecodeRuneInString(s[plain:])
		s = s[plain+size:]
		switch {
		case size == 0:
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\t':
			b = append(b, `\t`...)
		case r == '\r':
			b = append(b, `\r`...)
		case printable(r):
			b = utf8.AppendRune(b, r)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, '"')
}

// printable reports whether YAML takes r as itself within a line.
func printable(r rune) bool {
	if r < 0xa0 {
		return r >= ' ' && r < 0x7f
	}
	return r != 0x2028 && r != 0x2029 && r != 0xfeff && r != 0xfffe && r != 0xffff
}
