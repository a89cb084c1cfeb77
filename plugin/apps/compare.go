package apps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin"
)

// Comparison is one tree at a revision, and in the working tree.
type Comparison struct{ Before, After Tree }

// CompareApps dry-runs the apps in a file at a revision, and now. The file's
// name is relative to the checkout, or "" if it lies outside.
func (s *Session) CompareApps(ctx context.Context, revision, name string, objects []manifest.Object) (Comparison, error) {
	return s.compare(ctx, revision, func(w *walk) (Tree, error) {
		if w.own == s.working || name == "" {
			return w.run(ctx, objects), nil
		}
		data, err := w.own.files.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		var then []manifest.Object
		if err == nil {
			then, err = manifest.Parse(name, data)
		}
		return w.run(ctx, then), err
	})
}

// CompareDir renders the Base request's directory at a revision, and now.
func (s *Session) CompareDir(ctx context.Context, revision string) (Comparison, error) {
	return s.compare(ctx, revision, func(w *walk) (Tree, error) {
		if kind, err := w.own.files.Kind(s.Base.Path); kind == repo.Missing {
			return nil, err
		}
		t := task{w.request(w.own, s.Base.Path), w.own}
		t.Env = plugin.WithAppName(s.Base)
		plugin.SetRevision(t.Env, w.own.revision)
		n := &Node{Name: s.Base.Path, Destination: Destination{Namespace: t.Env[generators.AppNamespace]}}
		n.fail(w.renderTasks(ctx, n, []task{t}))
		return Tree{n}, nil
	})
}

func (s *Session) compare(ctx context.Context, revision string, render func(*walk) (Tree, error)) (c Comparison, err error) {
	commit := s.places.checkout.commit(revision)
	if commit == "" {
		return c, fmt.Errorf("%s: Git knows no such revision in %s", revision, s.working.dir)
	}
	changed := make(chan map[string]bool, 1)
	go func() { changed <- s.places.checkout.changedSince(commit) }()
	then, err := s.places.history(ctx, commit)
	if err != nil {
		return c, err
	}
	then.own = true
	if c.Before, err = render(&walk{Session: s, own: then, remembering: true}); err != nil {
		return c, fmt.Errorf("at %s: %w", revision, err)
	}
	working, err := repo.OpenDisk(s.working.dir)
	if err != nil {
		return c, err
	}
	defer working.Close()
	c.After, err = render(&walk{Session: s, own: s.working, earlier: remember(c.Before, working, <-changed)})
	return c, err
}

// changedSince returns the paths that may differ from a commit, with their
// parents. A name that ends in a slash stands for all below it. If Git cannot
// tell, it returns nil.
func (c checkout) changedSince(commit string) map[string]bool {
	// The plumbing commands never refresh the index, as `git diff` does.
	others := make(chan []string, 1)
	go func() { others <- c.names("ls-files", "-z", "--others", "--directory") }()
	tracked, untracked := c.names("diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--"), <-others
	if tracked == nil || untracked == nil {
		return nil
	}
	changed := map[string]bool{".": true}
	for _, name := range slices.Concat(tracked, untracked) {
		name = strings.TrimSuffix(name, "/")
		for changed[name+"/"] = true; name != "." && name != ""; name = path.Dir(name) {
			changed[name] = true
		}
	}
	return changed
}

func (c checkout) names(args ...string) []string {
	out, err := plugin.RunGit(c.root, args...)
	if err != nil {
		return nil
	}
	return strings.Split(out, "\x00")
}

// memory holds an earlier walk's results, for the sources that read nothing that has changed.
type memory struct {
	results map[string]*plugin.Result
	working repo.Tree
	changed map[string]bool
}

func remember(t Tree, working repo.Tree, changed map[string]bool) *memory {
	m := &memory{map[string]*plugin.Result{}, working, changed}
	for n := range t.All() {
		for i, result := range n.results {
			m.results[n.tasks[i].key()] = result
		}
	}
	return m
}

// key leaves the revision out, which counts only for a render that used it.
func (t task) key() string {
	var key strings.Builder
	if !t.place.own {
		fmt.Fprintf(&key, "%p", t.place)
	}
	names := make([]string, 0, len(t.Env))
	for name, value := range t.Env {
		if !strings.HasPrefix(name, generators.Revision) {
			names = append(names, name+"\x00"+value)
		}
	}
	slices.Sort(names)
	fmt.Fprintf(&key, "%q %q %v %x %s", t.Path, t.Params, t.Frontend.Native, t.Frontend.Extra, strings.Join(names, "\x00"))
	return key.String()
}

func (m *memory) recall(t task) *plugin.Result {
	if m == nil {
		return nil
	}
	result := m.results[t.key()]
	if result == nil || !t.place.own {
		return result
	}
	for name, value := range result.Inputs.Vars {
		if strings.HasPrefix(name, generators.Revision) && t.Env[name] != value {
			return nil
		}
	}
	var doubtful []repo.Read
	for _, r := range result.Inputs.Reads {
		if m.mayDiffer(r.Name) {
			doubtful = append(doubtful, r)
		}
	}
	if !repo.Unchanged(repo.WithFiles(m.working, t.Frontend.Extra), doubtful) {
		return nil
	}
	return result
}

func (m *memory) mayDiffer(name string) bool {
	if m.changed == nil || m.changed[name] {
		return true
	}
	for i, c := range []byte(name) {
		if c == '/' && m.changed[name[:i+1]] {
			return true
		}
	}
	return false
}
