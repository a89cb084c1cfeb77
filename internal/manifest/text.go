package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Clean returns a text file as UTF-8 with LF line ends and no byte order mark.
func Clean(data []byte) []byte {
	if order, ok := utf16Order(data); ok {
		if decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		// Where CR alone ends the lines, Kustomize would see just the first document.
		if bytes.Count(data, []byte("\r")) > bytes.Count(data, []byte("\n")) {
			data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
		}
	}
	return data
}

// dropInnerMarks removes the byte order marks that joining files leaves at the
// start of a document.
func dropInnerMarks(text []byte) []byte {
	if !bytes.Contains(text, []byte("\n\ufeff")) {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\n\ufeff---"), []byte("\n---"))
	return bytes.ReplaceAll(text, []byte("\n---\n\ufeff"), []byte("\n---\n"))
}

// utf16Order recognises UTF-16 by its byte order mark or, failing that, by a
// first character that is ASCII beside a zero byte.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	if len(data) < 2 || len(data)%2 != 0 {
		return unicode.LittleEndian, false
	}
	a, b := data[0], data[1]
	if a == 0xfe && b == 0xff || a == 0 && b != 0 {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, a == 0xff && b == 0xfe || a != 0 && b == 0
}

// Text returns a file cleaned and screened.
func (p Parser) Text(source string, data []byte) ([]byte, error) {
	text := Clean(data)
	return text, p.Screen(source, text)
}

// Screen refuses cleaned text that cannot be what its author meant.
func (p Parser) Screen(source string, text []byte) error {
	if bytes.HasPrefix(text, []byte("version https://git-lfs.github.com/spec/")) {
		return fmt.Errorf("%s: is a Git LFS pointer, not the file itself; enable LFS for the repository, or store the file in Git", source)
	}
	if start := lineStart(text, "<<<<<<< "); start >= 0 && lineStart(text[start:], ">>>>>>> ") >= 0 {
		return fmt.Errorf("%s:%d: has merge conflict markers; resolve the conflict", source, lineAt(text, start))
	}
	if !utf8.Valid(text) {
		return fmt.Errorf("%s:%d: is not valid UTF-8; save the file as UTF-8", source, lineAt(text, firstInvalid(text)))
	}
	return checkAliases(source, text, p.limits().YAMLAliases)
}

func lineStart(text []byte, prefix string) int {
	if bytes.HasPrefix(text, []byte(prefix)) {
		return 0
	}
	if i := bytes.Index(text, []byte("\n"+prefix)); i >= 0 {
		return i + 1
	}
	return -1
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func firstInvalid(text []byte) int {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return len(text)
}

// Readable is Clean for a file that tools cannot read: UTF-16, or lines that end in
// CR alone. Any other file keeps its bytes, for a tool whose result depends on them.
func Readable(data []byte) []byte {
	if _, isUTF16 := utf16Order(data); isUTF16 || !bytes.Contains(data, []byte("\n")) && bytes.Contains(data, []byte("\r")) {
		return Clean(data)
	}
	return data
}

// WithFinalNewline ends the last line, as kubectl and Argo CD do when they read a stream.
// Otherwise a block of text at the end of a file would lose its own.
func WithFinalNewline(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(slices.Clip(text), '\n')
}
