package giturl

import (
	"strings"
	"testing"
)

func covers(a, b string) bool {
	x, errX := Parse(a)
	y, errY := Parse(b)
	return errX == nil && errY == nil && x.Covers(y)
}

func sameBundlerDir(a, b string) bool {
	x, okX := AsBundler(a)
	y, okY := AsBundler(b)
	return okX && okY && x.Dir == y.Dir
}

func TestTheRulesSideBySide(t *testing.T) {
	rules := []struct {
		name    string
		matches func(a, b string) bool
	}{
		{"same", Same},
		{"covers", covers},
		{"fold", func(a, b string) bool { return Fold(a) == Fold(b) }},
		{"argocd", func(a, b string) bool { return AsArgoCD(a) == AsArgoCD(b) }},
		{"bundler", sameBundlerDir},
	}
	const https, scp = "https://git.test/team/app", "git@git.test:team/app"
	for _, c := range []struct{ a, b, matchedBy string }{
		{https, https, "same covers fold argocd bundler"},
		{https, "https://git.test/team/app.git", "same covers fold argocd bundler"},
		{https, "https://Git.Test/Team/App", "same covers fold argocd"},
		{https, "https://git.test/team/app/", "same covers fold bundler"},
		{https, "https://git.test/team/app.git/", "same covers fold bundler"},
		{https, "https://git.test/team//app", "same covers"},
		{https, " https://git.test/team/app ", "argocd"},
		{https, "https://me@git.test/team/app", "same covers bundler"},
		{https, "https://git.test:443/team/app", "same covers"},
		{https, "https://git.test:8443/team/app", ""},
		{https, "http://git.test/team/app", "same bundler"},
		{https, "git.test/team/app", "same covers bundler"},
		{https, scp, "same bundler"},
		{https, "ssh://git@git.test:2222/team/app", "same"},
		{scp, "ssh://git@git.test/team/app.git", "same covers argocd bundler"},
		{scp, "ssh://git@git.test:2222/team/app", ""},
		{https, "https://git.test/team/app/below", "covers"},
		{https, "https://git.test/team/app/../other", ""},
		{https, "https://git.test/team/apple", ""},
		{https, "https://git.test.other/team/app", ""},
	} {
		var matchedBy []string
		for _, rule := range rules {
			if rule.matches(c.a, c.b) {
				matchedBy = append(matchedBy, rule.name)
			}
		}
		if got := strings.Join(matchedBy, " "); got != c.matchedBy {
			t.Errorf("%q and %q are matched by %q, want %q", c.a, c.b, got, c.matchedBy)
		}
	}
}
