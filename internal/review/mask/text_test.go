package mask

import "testing"

func TestText(t *testing.T) {
	for name, c := range map[string]struct{ actual, decoy, want string }{
		"equal":                        {"a = b\n", "a = b\n", "a = b\n"},
		"a key stays":                  {"password = abc", "password = xyz", "password = (hidden)"},
		"a part of a word does not":    {"user1234", "user1299", "(hidden)"},
		"nor a short word by chance":   {"a/bcd", "a/xyz", "(hidden)"},
		"nor letters by chance":        {"got 1.2.3.4 here", "got 9.8.3.4 here", "got (hidden) here"},
		"nor the secret's punctuation": {`key: "!abc#"`, `key: "!xyz#"`, "key: (hidden)"},
		"the words after it stay":      {"use abc to log in", "use xyz to log in", "use (hidden) to log in"},
		"other lines stay":             {"first\n  abc\nlast\n", "first\n  xyz\nlast\n", "first\n  (hidden)\nlast\n"},
		"hidden lines become one":      {"key: ab\ncd\nef\nlast", "key: xy\nzw\nlast", "key: (hidden)\nlast"},
		"each key keeps its line":      {"user=ab\npass=cd", "user=xy\npass=zw", "user=(hidden)\npass=(hidden)"},
		"a line equal by chance":       {"1\n7\n3\n9", "4\n7\n5\n2", "(hidden)"},
		"a line between two secrets":   {"ab\nauth = enabled\ncd", "xy\nauth = enabled\nzw", "(hidden)\nauth = enabled\n(hidden)"},
		"an empty decoy":               {"abc", "", "(hidden)"},
	} {
		if got := Display(Secret.Text(c.actual, c.decoy)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFingerprintChangesWithItsSecretAlone(t *testing.T) {
	shown := func(actual, decoy string) string { return Secret.Text("key: "+actual, "key: "+decoy) }
	if shown("abc", "xyz") != shown("abc", "uvw") || shown("abc", "xyz") == shown("abd", "xyz") {
		t.Error("the fingerprint does not follow the secret")
	}
}
