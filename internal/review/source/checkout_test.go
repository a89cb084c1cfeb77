package source

import (
	"slices"
	"testing"
)

func TestWhichRevisionsAreUnderReview(t *testing.T) {
	c := checkout{branches: []string{"", "HEAD", "feature/a", "main"}}
	for revision, want := range map[string]bool{
		"": true, "HEAD": true, "main": true, "feature/a": true, "refs/heads/main": true, "refs/remotes/origin/feature/a": true,
		"release": false, "a": false, "refs/tags/main": false, "refs/heads/release": false,
	} {
		if got := c.isUnderReview(revision); got != want {
			t.Errorf("%q: got %v", revision, got)
		}
	}
}

func TestDirectoriesAbove(t *testing.T) {
	got := directoriesAbove([]string{"a/b/c.yaml", "a/d.yaml", "e/", "top.yaml"})
	if want := []string{".", "a", "a/b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
