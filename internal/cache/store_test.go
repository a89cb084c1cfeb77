package cache

import (
	"strings"
	"testing"
)

func TestDifferentPartsGiveDifferentKeys(t *testing.T) {
	seen := map[Key][]string{}
	for _, parts := range [][]string{{}, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"b", "a"}, {"ab", ""}, {"a1:b"}, {"1:a1:b"}} {
		key := NewKey(parts...)
		if other, taken := seen[key]; taken {
			t.Errorf("%q and %q have the same key", parts, other)
		}
		seen[key] = parts
	}
}

func TestAnAppsPrefixMatchesOnlyItsKeys(t *testing.T) {
	for _, c := range []struct {
		owner, asked string
		want         bool
	}{
		{"web", "web", true},
		{"web", "", true},
		{"web-prod", "web", false},
		{"", "web", false},
		{"../team/web", "../team/web", true},
	} {
		key := string(NewKey("a").Of(c.owner))
		if got := strings.HasPrefix(key, string(AppPrefix(c.asked))); got != c.want {
			t.Errorf("the prefix of %q matches a key of %q: %v, want %v", c.asked, c.owner, got, c.want)
		}
		if strings.ContainsAny(key, "/.") {
			t.Errorf("the key %s is not safe as a file's name", key)
		}
	}
}
