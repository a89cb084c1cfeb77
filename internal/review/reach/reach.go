// Package reach says which files of a repository an app could read, for an app that cannot be rendered to find out.
//
// A tool reads a file outside its app's directory only if something names that file. So the reach of an app
// is its directory, the paths in its definition, and, in turn, every path that one of those files mentions.
// That is more than the app does read, which is the safe side to be wrong on.
package reach

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/repo"
)

// Wildcard stands for any text in a path, such as the value of a template's parameter.
const Wildcard = "\x00"

// Beyond these limits, the reach is taken to be the whole repository.
const (
	maxFiles = 20_000
	maxBytes = 256 << 20
)

// Reach is a set of files.
type Reach struct {
	// names holds files, and directories with all that is below them.
	names      map[string]bool
	patterns   []*regexp.Regexp
	isCutShort bool
}

// IsCutShort reports whether the search was given up, so that the set is the whole repository.
func (r *Reach) IsCutShort() bool { return r.isCutShort }

// Contains reports whether a file is in the set.
func (r *Reach) Contains(name string) bool {
	for above := name; ; above = path.Dir(above) {
		if r.isCutShort || r.names[above] {
			return true
		}
		if above == "." {
			return slices.ContainsFunc(r.patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) })
		}
	}
}

// Search finds a Reach.
type Search struct {
	Tree repo.Tree
	// Removed holds paths that count as present though Tree lacks them, such as the files that a change deletes.
	Removed map[string]bool
	// Examined holds the files whose Applications are rendered by other means, so that their paths need not be followed.
	Examined map[string]bool
	// Visit, if set, is given each file in the reach. If it returns false, the search ends with the whole repository.
	Visit func(name string, data []byte) bool
}

// From returns the reach of some paths, which are relative to the repository's root and may hold Wildcard.
func (s Search) From(paths []string) *Reach {
	c := &closure{Search: s, files: repo.New(s.Tree), reach: &Reach{names: map[string]bool{}}, seen: map[string]bool{}}
	for _, name := range paths {
		c.add(name)
	}
	for len(c.queue) > 0 && !c.reach.isCutShort {
		name := c.queue[0]
		c.queue = c.queue[1:]
		c.read(name)
	}
	return c.reach
}

// closure is a search in progress.
type closure struct {
	Search
	files *repo.FS
	reach *Reach
	// queue holds the files that have yet to be read, and seen holds every path that was added.
	queue []string
	seen  map[string]bool
	bytes int
}

// add puts a path into the reach, with all that is below it.
func (c *closure) add(name string) {
	if c.seen[name] || c.reach.isCutShort {
		return
	}
	c.seen[name] = true
	if strings.Contains(name, Wildcard) {
		c.addPattern(name)
		return
	}
	if !fs.ValidPath(name) {
		return
	}
	c.reach.names[name] = true
	resolved, info, err := c.files.Resolve(name)
	switch {
	case err != nil:
	case resolved != name:
		c.add(resolved)
	case info.Kind == repo.Dir:
		c.addBelow(name, func(string) bool { return true })
	default:
		c.queue = append(c.queue, name)
	}
}

func (c *closure) addPattern(name string) {
	literal := regexp.QuoteMeta(strings.ToValidUTF8(name, Wildcard))
	pattern := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(literal, Wildcard, ".*") + `(/|$)`)
	c.reach.patterns = append(c.reach.patterns, pattern)
	start, _, _ := strings.Cut(name, Wildcard)
	c.addBelow(path.Dir(start+"x"), pattern.MatchString)
}

func (c *closure) addBelow(dir string, matches func(name string) bool) {
	// A directory that cannot be listed cannot be rendered either.
	_ = c.files.Walk(dir, func(name string, kind repo.Kind) error {
		c.reach.isCutShort = c.reach.isCutShort || len(c.seen) > maxFiles
		if c.reach.isCutShort {
			return fs.SkipAll
		}
		if kind != repo.Dir && matches(name) {
			c.add(name)
		}
		return nil
	})
}

func (c *closure) read(name string) {
	data, err := c.files.ReadFile(name)
	if err != nil {
		return
	}
	c.bytes += len(data)
	if c.bytes > maxBytes || c.Visit != nil && !c.Visit(name, data) {
		c.reach.isCutShort = true
		return
	}
	c.addMentions(name, data)
}

func (c *closure) kindOf(name string) repo.Kind {
	kind, _ := c.files.Kind(name) // A path that leads outside is missing.
	if kind == repo.Missing && c.Removed[name] {
		return repo.File
	}
	return kind
}
