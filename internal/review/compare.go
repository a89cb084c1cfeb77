package review

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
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
		data, err := w.own.Files.ReadFile(name)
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
		if kind, err := w.own.Files.Kind(s.Base.Path); kind == repo.Missing {
			return nil, err
		}
		env := maps.Clone(s.Base.Env)
		env[generators.AppName] = s.Base.AppName()
		n := &Node{Name: s.Base.Path, Destination: argocd.Destination{Namespace: env[generators.AppNamespace]}}
		n.fail(w.renderRequests(ctx, n, []argocd.Request{w.own.Request(s.Base, s.Base.Path, env)}))
		return Tree{n}, nil
	})
}

func (s *Session) compare(ctx context.Context, revision string, run func(*walk) (Tree, error)) (c Comparison, err error) {
	commit := git.Commit(s.working.Dir, revision)
	if commit == "" {
		return c, fmt.Errorf("%s: Git knows no such revision in %s", revision, s.working.Dir)
	}
	changed := make(chan map[string]bool, 1)
	go func() { changed <- s.repositories.checkout.changedSince(commit) }()
	then, err := s.repositories.history(ctx, commit)
	if err != nil {
		return c, err
	}
	c.Before, err = run(&walk{Session: s, own: then, remembering: true})
	if err != nil {
		return c, fmt.Errorf("at %s: %w", revision, err)
	}
	working, err := repo.OpenDisk(s.working.Dir)
	if err != nil {
		return c, err
	}
	defer working.Close()
	c.After, err = run(&walk{Session: s, own: s.working, earlier: remember(c.Before, then, working, <-changed)})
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
	out, err := git.Runner{Dir: c.root}.Run(context.Background(), args...)
	if err != nil {
		return nil
	}
	return strings.Split(out, "\x00")
}

// memory holds an earlier walk's results, for the sources that read nothing that has changed.
type memory struct {
	results map[cache.Key]*render.Result
	working repo.Tree
	changed map[string]bool
}

func remember(t Tree, own *argocd.Repository, working repo.Tree, changed map[string]bool) *memory {
	m := &memory{map[cache.Key]*render.Result{}, working, changed}
	for n := range t.All() {
		for i, result := range n.results {
			m.results[keyOf(n.requests[i], own)] = result
		}
	}
	return m
}

// keyOf leaves out the checkout's revision, which counts only for a render that used it.
func keyOf(req argocd.Request, own *argocd.Repository) cache.Key {
	if req.Repository != own {
		return req.Key(fmt.Sprintf("%p %q", req.Repository, req.Env))
	}
	env := maps.Clone(req.Env)
	argocd.SetRevision(env, "")
	return req.Key(fmt.Sprintf("%q", env))
}

func (m *memory) recall(req argocd.Request, own *argocd.Repository) *render.Result {
	if m == nil {
		return nil
	}
	result := m.results[keyOf(req, own)]
	if result == nil || req.Repository != own {
		return result
	}
	for name, value := range result.Inputs.Vars {
		if strings.HasPrefix(name, generators.Revision) && req.Env[name] != value {
			return nil
		}
	}
	var doubtful []repo.Read
	for _, r := range result.Inputs.Reads {
		if m.mayDiffer(r.Name) {
			doubtful = append(doubtful, r)
		}
	}
	if !repo.Unchanged(repo.WithFiles(m.working, req.Extra), doubtful) {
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
