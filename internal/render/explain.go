package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// Inputs is all that a render took from its repository and its variables.
type Inputs struct {
	Reads []repo.Read
	Vars  map[string]string
	// Repositories are the Git repositories that it fetched.
	Repositories []fetch.Ref
}

// Explanation says how a Result came about.
type Explanation struct {
	// Parts are the app, and then each of its sources.
	Parts []Part
	// Lookups names where a chart called lookup, and had no source for the answer.
	Lookups []string
}

// Part is an app, or one of its sources.
type Part struct {
	Dir, Generator, Why string
	// Settings are in the order in which they apply.
	Settings []Given
}

// Given is one setting as one source gave it.
type Given struct{ Name, Value, Origin string }

func explain(app part) *Explanation {
	e := &Explanation{Lookups: app.in.UnansweredLookups()}
	for _, p := range app.flat() {
		explained := Part{Dir: p.in.Dir, Generator: p.choice.Title, Why: p.choice.why}
		for i, a := range p.in.Given {
			if i+1 == len(p.in.Given) || !p.in.Given[i+1].Replaces(a) {
				explained.Settings = append(explained.Settings, Given{a.Name, a.Value.String(), a.Origin})
			}
		}
		e.Parts = append(e.Parts, explained)
	}
	return e
}

// Files returns the files whose content was read.
func (i *Inputs) Files() (names []string) {
	for _, r := range i.Reads {
		if r.Op == repo.OpRead {
			names = append(names, r.Name)
		}
	}
	return names
}

// GeneratePaths returns a value for the manifest-generate-paths annotation that
// covers what was read for the app at dir. It names directories, so that it
// also covers a file that is added to one.
func (i *Inputs) GeneratePaths(dir string) string {
	var dirs []string
	for _, r := range i.Reads {
		switch r.Op {
		case repo.OpList:
			dirs = append(dirs, r.Name)
		case repo.OpRead:
			// For a file at the root, its directory would be the whole repository.
			dirs = append(dirs, cmp.Or(r.Name[:max(0, strings.LastIndexByte(r.Name, '/'))], r.Name))
		}
	}
	if slices.Contains(dirs, ".") && dir != "." {
		return "/"
	}
	slices.Sort(dirs)
	covered, paths := []string{dir}, []string{"."}
	for _, name := range dirs {
		if !slices.ContainsFunc(covered, func(above string) bool { return repo.Within(above, name) }) {
			covered, paths = append(covered, name), append(paths, "/"+name)
		}
	}
	return strings.Join(paths, ";")
}
