package policy

import "testing"

func TestAllowBuildPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, url string
		want         bool
	}{
		{"*", "", true},
		{"https://git.example/a/b", "https://Git.Example/a/b.git/", true},
		{"https://git.example/a/b.git", "https://git.example/a/bc", false},
		{"https://git.example/a/*", "https://git.example/a/b/c.git", true},
		{"https://git.example/a/*", "https://git.example/ab/c", false},
		{"https://git.example/a/*", "https://git.example/a/../b/c", false},
		{"https://git.example/a/*", "https://git.example/a/%2E%2e/b/c", false},
		{"https://git.example/*", "https://gitxexample/a", false},
		{"https://*.example/*", "https://git.example/a", true},
		{"https://*.example/*", "https://other.test/.example/a", false},
		{"https://*", "https://git.example/a", true},
		{"https://*", "ssh://git.example/a", false},
		{"git@git.example:a/*", "git@git.example:a/b.git", true},
		{"file:///srv/*", "file:///srv/a", true},
		{"https://git.example/*", "", false},
	} {
		p := Policy{Enforced: true, AllowBuild: []string{"https://unrelated.test/x", c.pattern}}
		if got := p.allowsBuild(c.url); got != c.want {
			t.Errorf("%q allows %q = %v, want %v", c.pattern, c.url, got, c.want)
		}
	}
}
