package repo

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsGlob reports whether name has a wildcard.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// Match is a name that a pattern matched, and what it leads to.
type Match struct {
	Name string
	Kind Kind
}

// Glob matches a user's pattern, resolved against dir as Join does. "**"
// stands for any number of directories, and a directory's own files come
// before those below it. It lists no more directories than it must.
func (f *FS) Glob(dir, pattern string) ([]Match, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid pattern", pattern)
	}
	if strings.HasPrefix(pattern, "/") {
		dir = "."
	}
	var matches []Match
	err := f.glob(dir, strings.Split(path.Clean(pattern), "/"), &matches)
	seen := map[string]bool{}
	return slices.DeleteFunc(matches, func(m Match) bool {
		repeated := seen[m.Name]
		seen[m.Name] = true
		return repeated
	}), err
}

func (f *FS) glob(at string, parts []string, matches *[]Match) error {
	if len(parts) > 0 && !strings.ContainsAny(parts[0], `*?[{\`) {
		return f.glob(path.Join(at, parts[0]), parts[1:], matches)
	}
	kind, err := f.Kind(at)
	if err != nil || kind == Missing {
		return err
	}
	if len(parts) == 0 {
		*matches = append(*matches, Match{at, kind})
		return nil
	}
	if kind != Dir {
		return nil
	}
	entries, err := f.ReadDir(at)
	if err != nil {
		return err
	}
	if parts[0] == "**" {
		if len(parts) == 1 {
			parts = []string{"**", "*"}
		}
		err = f.glob(at, parts[1:], matches)
	}
	for _, e := range entries {
		switch {
		case err != nil:
			return err
		case parts[0] != "**" && doublestar.MatchUnvalidated(parts[0], e.Name):
			err = f.glob(path.Join(at, e.Name), parts[1:], matches)
		case parts[0] == "**" && e.Kind == Dir:
			err = f.glob(path.Join(at, e.Name), parts, matches)
		}
	}
	return err
}
