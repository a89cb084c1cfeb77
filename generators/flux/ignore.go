package flux

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/slipway/slipway/internal/repo"
)

const ignoreFile = sourceignore.IgnoreFile

// segments splits a path as Flux's matcher takes it.
func segments(name string) []string {
	if name == "." {
		return nil
	}
	return strings.Split(name, "/")
}

// sourceRules are the fields of a source that leave files out.
type sourceRules struct {
	Ignore         string   `json:"ignore"`
	SparseCheckout []string `json:"sparseCheckout"`
}

// filtered is a repo.Tree of what Flux would put in a source's artifact.
type filtered struct {
	files  *repo.FS
	sparse []string
	// spec holds the patterns of spec.ignore, which win over those of the files.
	spec []gitignore.Pattern
	// vcs applies to every source, and defaults to one with no pattern of its own.
	vcs      []gitignore.Pattern
	defaults gitignore.Matcher
	// hidden, if set, names more files to leave out.
	hidden func(name string) bool
	// hasOwnPatterns reads the whole tree, so it is asked only when it matters.
	hasOwnPatterns func() (bool, error)

	mu    sync.Mutex
	byDir map[string][]gitignore.Pattern
}

func newFiltered(files *repo.FS, rules sourceRules, hidden func(string) bool) *filtered {
	t := &filtered{
		files: files, sparse: rules.SparseCheckout, hidden: hidden,
		spec:     sourceignore.ReadPatterns(strings.NewReader(rules.Ignore), nil),
		vcs:      sourceignore.VCSPatterns(nil),
		defaults: sourceignore.NewMatcher(sourceignore.DefaultPatterns(nil)),
		byDir:    map[string][]gitignore.Pattern{},
	}
	t.hasOwnPatterns = sync.OnceValues(func() (found bool, err error) {
		err = files.Walk(".", func(name string, _ repo.Kind) error {
			if path.Base(name) != ignoreFile {
				return nil
			}
			patterns, err := t.patterns(path.Dir(name))
			found = found || len(patterns) > 0
			return err
		})
		return found, err
	})
	return t
}

// patterns returns those of the ignore files in dir and above it.
func (t *filtered) patterns(dir string) (patterns []gitignore.Pattern, err error) {
	t.mu.Lock()
	patterns, known := t.byDir[dir]
	t.mu.Unlock()
	if known {
		return patterns, nil
	}
	if dir != "." {
		patterns, err = t.patterns(path.Dir(dir))
		if err != nil {
			return nil, err
		}
	}
	data, err := t.files.ReadFile(path.Join(dir, ignoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns = slices.Concat(patterns, sourceignore.ReadPatterns(bytes.NewReader(data), segments(dir)))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byDir[dir] = patterns
	return patterns, nil
}

func (t *filtered) ignored(name string, isDir bool) (bool, error) {
	own, err := t.patterns(path.Dir(name))
	if err != nil {
		return false, err
	}
	parts := segments(name)
	if sourceignore.NewMatcher(slices.Concat(t.vcs, own, t.spec)).Match(parts, isDir) {
		return true, nil
	}
	if len(own)+len(t.spec) > 0 || !t.defaults.Match(parts, isDir) {
		return false, nil
	}
	elsewhere, err := t.hasOwnPatterns()
	return !elsewhere, err
}

func (t *filtered) holds(name string, kind repo.Kind) (bool, error) {
	checkedOut := len(t.sparse) == 0 || slices.ContainsFunc(t.sparse, func(dir string) bool {
		return repo.Within(within(dir), name) || repo.Within(name, within(dir))
	})
	if kind == repo.Missing || kind == repo.Link || !checkedOut || kind == repo.File && t.hidden != nil && t.hidden(name) {
		return false, nil
	}
	ignored, err := t.ignored(name, kind == repo.Dir)
	if err != nil || !ignored || kind == repo.File {
		return !ignored, err
	}
	// Unlike Git, Flux can take a file back from an ignored directory.
	entries, err := t.ReadDir(name)
	return len(entries) > 0, err
}

func (t *filtered) Lstat(name string) (repo.Info, error) {
	if name == "." {
		return repo.Info{Kind: repo.Dir}, nil
	}
	info, err := t.files.Lstat(name)
	if err != nil {
		return info, err
	}
	if held, err := t.holds(name, info.Kind); !held || err != nil {
		return repo.Info{}, err
	}
	return info, nil
}

func (t *filtered) ReadFile(name string) ([]byte, error) { return t.files.ReadFile(name) }

func (t *filtered) ReadDir(name string) ([]repo.Entry, error) {
	entries, err := t.files.ReadDir(name)
	var kept []repo.Entry
	for _, e := range entries {
		held, err := t.holds(path.Join(name, e.Name), e.Kind)
		if err != nil {
			return nil, err
		}
		if held {
			kept = append(kept, e)
		}
	}
	return kept, err
}
