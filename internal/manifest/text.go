package manifest

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean returns a text file as UTF-8 with LF line ends and no byte order mark.
// Bytes that are not text are left for Screen to refuse.
func Clean(data []byte) []byte {
	text, _ := toUTF8(data)
	switch {
	case bytes.IndexByte(text, '\r') < 0:
		return text
	case linesEndInCR(text):
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// linesEndInCR reports whether a file has CR and no LF. In a file with LF, a CR alone is content.
func linesEndInCR(data []byte) bool {
	return bytes.IndexByte(data, '\r') >= 0 && bytes.IndexByte(data, '\n') < 0
}

// toUTF8 decodes a file as its byte order mark says, and drops the mark.
func toUTF8(data []byte) (text []byte, wasUTF16 bool) {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data, false // No mark starts with ASCII, and the library would copy the whole file.
	}
	// Nop passes invalid UTF-8 on, where a UTF-8 decoder would hide it behind U+FFFD. Neither decoder returns errors.
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	wasUTF16 = !bytes.Equal(text, bytes.TrimPrefix(data, []byte("\ufeff")))
	if wasUTF16 && len(data)%2 != 0 {
		return data, false // The file is damaged, and the decoder would hide that too.
	}
	return text, wasUTF16
}

// Readable is Clean for a file that tools cannot read: UTF-16, or lines that end in
// CR alone. Any other file keeps its bytes, for a tool whose result depends on them.
func Readable(data []byte) []byte {
	if _, wasUTF16 := toUTF8(data); wasUTF16 || linesEndInCR(data) {
		return Clean(data)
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

// WithFinalNewline ends the last line, as kubectl and Argo CD do when they read a stream.
// Otherwise a block scalar at the end of a file would lose its final newline.
func WithFinalNewline(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(slices.Clip(text), '\n')
}
