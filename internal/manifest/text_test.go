package manifest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
)

func TestCleanAndReadable(t *testing.T) {
	const unchanged = "unchanged"
	for name, c := range map[string]struct{ data, clean, readable string }{
		"empty":                  {"", "", unchanged},
		"a UTF-8 mark":           {"\ufeffa\n", "a\n", unchanged},
		"CRLF":                   {"a\r\nb\r\n", "a\nb\n", unchanged},
		"CR":                     {"a\rb\r", "a\nb\n", "a\nb\n"},
		"a CR within a line":     {"a\rb\n", "a\rb\n", unchanged},
		"UTF-16LE":               {"\xff\xfe\xe9\x00\r\x00\n\x00", "é\n", "é\n"},
		"UTF-16BE":               {"\xfe\xff\x00a", "a", "a"},
		"only a UTF-16 mark":     {"\xff\xfe", "", ""},
		"Latin-1":                {"\xe9\r\n", "\xe9\n", unchanged},
		"Latin-1 after the mark": {"\ufeff\xe9", "\xe9", unchanged},
	} {
		if got := string(manifest.Clean([]byte(c.data))); got != c.clean {
			t.Errorf("%s: Clean gives %q, want %q", name, got, c.clean)
		}
		if c.readable == unchanged {
			c.readable = c.data
		}
		if got := string(manifest.Readable([]byte(c.data))); got != c.readable {
			t.Errorf("%s: Readable gives %q, want %q", name, got, c.readable)
		}
	}
}

func TestAFoundFileThatIsNotTextIsAnError(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"Latin-1":                        {"a: b\nc: \xe9\n", "file:2: is not valid UTF-8"},
		"Latin-1 after a UTF-8 mark":     {"\ufeffa: \xe9\n", "file:1: is not valid UTF-8"},
		"UTF-16 that is cut short":       {"\xff\xfea\x00:\x00 \x00b", "file:1: has a NUL byte"},
		"UTF-16LE with no mark":          {"a\x00:\x00", "UTF-16 with no byte order mark"},
		"UTF-16BE with no mark":          {"\x00a\x00:", "UTF-16 with no byte order mark"},
		"the same, starting with U+4E16": {"\x16\x4e:\x00", "UTF-16 with no byte order mark"},
		"UTF-16 appended to UTF-8":       {"a: b\nc\x00:\x00", "file:2: has a NUL byte"},
	} {
		_, err := manifest.Parser{}.ParseFound("file", []byte(c.data))
		if err == nil || errors.Is(err, manifest.ErrNotManifests) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestTheAttributesThatMacOSLeavesAreSkipped(t *testing.T) {
	_, err := manifest.Parser{}.ParseFound("._a.yaml", []byte("\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02"))
	if !errors.Is(err, manifest.ErrNotManifests) {
		t.Errorf("got %v", err)
	}
}
