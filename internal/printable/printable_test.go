package printable_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/testenv"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"plain\tné 日本語 👩\u200d💻\n": "plain\tné 日本語 👩\u200d💻\n",
		"a\r\nb":                   "a\nb",
		"a\rb":                     `a\rb`,
		"\x1b[2J\a":                `\x1b[2J\a`,
		"\u009b2J":                 `\u009b2J`,
		"\x9b2J":                   "\ufffd2J",
		"a\u202eb\u2066c\u2028":    `a\u202eb\u2066c\u2028`,
		"a\n::stop-commands::x":    "a\n\\::stop-commands::x",
		" \u00a0::error file=a::b": " \u00a0\\::error file=a::b",
		"::1 localhost\nfe80::1":   "::1 localhost\nfe80::1",
		"a ##[group]b ##vso[c]":    `a #\#[group]b #\#vso[c]`,
		"###[error]":               `##\#[error]`,
	} {
		got := printable.Text(text)
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
		if again := printable.Text(got); again != got {
			t.Errorf("%q is escaped again, to %q", got, again)
		}
	}
}

func TestJSONKeepsTheValue(t *testing.T) {
	const value = "\x1b \u009b \u202e \\##[error] \n::error::a"
	encoded, err := json.Marshal(value)
	testenv.Must(t, err)
	encoded = printable.JSON(encoded)
	var got string
	testenv.Must(t, json.Unmarshal(encoded, &got))
	if got != value || strings.ContainsAny(string(encoded), "\x1b\u009b\u202e\n") || strings.Contains(string(encoded), "##[") {
		t.Errorf("%s stands for %q", encoded, got)
	}
}
