package argocd_test

import (
	"strings"
	"testing"

	"github.com/gobwas/glob"

	"github.com/slipway/slipway/internal/argocd"
)

func TestMatchAgreesWithArgoCDsLibrary(t *testing.T) {
	patterns := []string{
		"", "*", "**", "team-*", "*-a", "t*m*a", "team-?", "team-[ab]", "team-[!a]", "team-[a-c]", "team-[!a-b]", "{team,shop}-*",
		"{team-a,{x,shop}}", `team\-a`, `a\*`, "a.b", "a.*", "a+*", "team-[", "team-[c-a]", "https://*.example:*",
	}
	texts := []string{"", "team-a", "team-c", "team-", "shop", "shop-b", "a*", "a.b", "axb", "a+", "a\nb", "https://a/b.example:1"}
	for _, pattern := range patterns {
		compiled, err := glob.Compile(pattern)
		for _, text := range texts {
			want := err == nil && compiled.Match(text)
			if got := argocd.Match(pattern, text); got != want {
				t.Errorf("%q on %q: got %t", pattern, text, got)
			}
		}
	}
}

// A matcher that backtracks would never finish this.
func TestMatchEndsOnManyStars(t *testing.T) {
	if argocd.Match(strings.Repeat("*a", 40)+"*b?", strings.Repeat("a", 200)) {
		t.Error("the text has no b")
	}
}
