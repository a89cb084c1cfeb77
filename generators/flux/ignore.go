package flux

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

const ignoreFile = ".sourceignore"

// defaultIgnore applies to a source that has no pattern of its own.
var defaultIgnore = strings.Fields(`*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip
	.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml
	codeship-services.yml codeship-steps.yml **/.goreleaser.yml **/.sops.yaml **/.flux.yaml`)

var (
	defaultPatterns = parsePatterns(".", strings.Join(defaultIgnore, "\n"))
	gitPatterns     = parsePatterns(".", ".gitignore\n.gitmodules\n.gitattributes")
)

// pattern is a line in .gitignore's syntax, which holds below dir.
type pattern struct {
	dir, glob        string
	negated, dirOnly bool
}

func parsePatterns(dir, text string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		p := pattern{dir: dir}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		p.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		patterns = append(patterns, p)
	}
	return patterns
}

// matches reports whether the pattern names the path or a directory above it.
func (p pattern) matches(name string, isDir bool) bool {
	for name = repo.Rel(p.dir, name); name != "."; name, isDir = path.Dir(name), true {
		if ok, _ := doublestar.Match(p.glob, name); ok && (isDir || !p.dirOnly) {
			return true
		}
	}
	return false
}

// ignores lets the last match decide. Unlike Git, Flux can take a file back from an ignored directory.
func ignores(patterns []pattern, name string, isDir bool) bool {
	for _, p := range slices.Backward(patterns) {
		if p.matches(name, isDir) {
			return !p.negated
		}
	}
	return false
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
	last   []pattern
	// hidden, if set, names more files to leave out.
	hidden func(name string) bool
	// hasOwnPatterns reads the whole tree, so it is asked only when it matters.
	hasOwnPatterns func() (bool, error)

	mu    sync.Mutex
	byDir map[string][]pattern
}

func newFiltered(files *repo.FS, rules sourceRules, hidden func(string) bool) *filtered {
	t := &filtered{files: files, sparse: rules.SparseCheckout, last: parsePatterns(".", rules.Ignore), hidden: hidden, byDir: map[string][]pattern{}}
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
func (t *filtered) patterns(dir string) (patterns []pattern, err error) {
	t.mu.Lock()
	patterns, known := t.byDir[dir]
	t.mu.Unlock()
	if known {
		return patterns, nil
	}
	if dir != "." {
		if patterns, err = t.patterns(path.Dir(dir)); err != nil {
			return nil, err
		}
	}
	data, err := t.files.ReadFile(path.Join(dir, ignoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns = slices.Concat(patterns, parsePatterns(dir, string(manifest.Clean(data))))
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
	if len(own)+len(t.last) == 0 && ignores(defaultPatterns, name, isDir) {
		elsewhere, err := t.hasOwnPatterns()
		return !elsewhere, err
	}
	return ignores(slices.Concat(gitPatterns, own, t.last), name, isDir), nil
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
