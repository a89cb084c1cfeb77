package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

const (
	lfsPointerStart = "version https://git-lfs.github.com/spec/"
	conflictStart   = "<<<<<<< "
)

// ErrNUL is the cause in an error of RefuseNUL.
var ErrNUL = errors.New("has a NUL byte, so it may be UTF-16 with no byte order mark; save the file as UTF-8")

// Text returns a file cleaned and screened.
func (p Parser) Text(source string, data []byte) ([]byte, error) {
	text := Clean(data)
	return text, p.Screen(source, text)
}

// Screen refuses cleaned text that cannot be what its author meant.
func (p Parser) Screen(source string, text []byte) error {
	if bytes.HasPrefix(text, []byte(lfsPointerStart)) {
		return fmt.Errorf("%s: is a Git LFS pointer, not the file itself; enable LFS for the repository, or store the file in Git", source)
	}
	if start := lineStart(text, conflictStart); start >= 0 && lineStart(text[start:], ">>>>>>> ") >= 0 {
		return fmt.Errorf("%s:%d: has merge conflict markers; resolve the conflict", source, lineAt(text, start))
	}
	if err := RefuseNUL(source, text); err != nil {
		return err
	}
	if !utf8.Valid(text) {
		return fmt.Errorf("%s:%d: is not valid UTF-8; save the file as UTF-8", source, lineAt(text, firstInvalid(text)))
	}
	return checkAliases(source, text, p.limits().YAMLAliases)
}

// RefuseNUL is the part of Screen that applies to any cleaned text, whatever its language.
// UTF-16 with no byte order mark is often valid UTF-8, in which no word matches, so a tool could skip it in silence.
func RefuseNUL(source string, text []byte) error {
	at := bytes.IndexByte(text, 0)
	if at < 0 {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", source, lineAt(text, at), ErrNUL)
}

// WithoutNUL returns text to search for words that decide whether a file is read at all.
// A file that RefuseNUL would refuse is then read and refused, instead of being taken for other data.
func WithoutNUL(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte{0}, nil)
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
