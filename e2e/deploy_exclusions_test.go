package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// namesUpTo returns every file name of at most that many of the characters.
func namesUpTo(length int, characters ...string) []string {
	var names []string
	for shorter := []string{""}; length > 0; length-- {
		var longer []string
		for _, name := range shorter {
			for _, character := range characters {
				longer = append(longer, name+character)
			}
		}
		names, shorter = append(names, longer...), longer
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "." || name == ".." })
}

// The repo-server matches each path from the top of the checkout, and does not enter a directory that matches.
func TestTheExclusionsForMonoreposLeaveOnlyTheMarker(t *testing.T) {
	patterns := strings.Split(helmMonorepo(t).setting(exclusionsKey), ";")
	paths := append(namesUpTo(5, ".", "g", "i", "t", "G", "H", "x", "é", "\n", "\xff"),
		".", ".gitignore", ".gitmodules", ".github", "HEAD", "[", `\`, "*", " .git")
	for _, name := range []string{
		"HEAD", "FETCH_HEAD", "ORIG_HEAD", "branches", "config", "description", "hooks", "index", "info", "lfs", "logs",
		"modules", "objects", "packed-refs", "refs", "shallow",
	} {
		paths = append(paths, ".git/"+name)
	}
	sent := slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, err := filepath.Match(pattern, path)
			testenv.Must(t, err)
			return matches
		})
	})
	slices.Sort(sent)
	if !slices.Equal(sent, []string{".", ".git", ".git/HEAD"}) {
		t.Errorf("the repo-server would send %.20q", sent[:min(len(sent), 20)])
	}
}
