package git

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

var converts = regexp.MustCompile(`eol=crlf|working-tree-encoding|\sident\b`)

var errConverted = errors.New("has an attribute for which Git converts it, which needs every submodule; " +
	"run `git submodule update --init --recursive`")

// IsPlain reports whether a checkout of the commit holds just its objects: no
// submodules, and no attribute at the top that converts a file.
func (t *Tree) IsPlain() bool { return !t.HasSubmodules() && len(t.converted()) == 0 }

// readConverted returns a pattern for the base names of the files that a checkout may convert, for each such rule at the top.
func (t *Tree) readConverted() (patterns []string) {
	attributes, _ := t.ReadFile(".gitattributes") // Most have none.
	for line := range strings.Lines(string(attributes)) {
		if !converts.MatchString(line) || strings.HasPrefix(line, "#") {
			continue
		}
		pattern := strings.Fields(line)[0]
		if strings.HasPrefix(pattern, "[attr]") || strings.ContainsAny(pattern, `"[`) {
			pattern = "*" // Only Git can tell which files such a rule covers.
		}
		patterns = append(patterns, path.Base(pattern))
	}
	return patterns
}

// mayBeConverted reports whether a file's object may differ from what a checkout holds.
func (t *Tree) mayBeConverted(name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, ".git") {
		return false // Git itself reads these files from their objects.
	}
	return slices.ContainsFunc(t.converted(), func(pattern string) bool {
		matches, _ := path.Match(pattern, base) // A bad pattern matches nothing in Git too.
		return matches
	})
}
