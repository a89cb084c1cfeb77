package fleet

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// memo holds one command's renders in memory. A source is rendered only once for
// both sides of a comparison, unless it read something that differs between them.
type memo struct {
	// changed holds the paths that may differ between the two sides, and their parent
	// directories. A name that ends in a slash covers everything below it.
	changed map[string]bool

	mu      sync.Mutex
	renders map[memoKey]memoEntry
}

type memoKey struct {
	request cache.Key
	// repository is nil for the checkout, so that its two sides have the same key.
	repository *argocd.Repository
}

type memoEntry struct {
	repository *argocd.Repository
	result     *render.Result
	err        error
}

func (m *memo) setChanged(names []string) {
	m.changed = map[string]bool{".": true}
	for _, name := range names {
		m.changed[name+"/"] = true
		for ; name != "."; name = path.Dir(name) {
			m.changed[name] = true
		}
	}
}

// render calls run, unless an earlier render is also valid for req.
func (m *memo) render(req argocd.Request, checkout *argocd.Repository, run func() (*render.Result, error)) (*render.Result, error) {
	key := keyOf(req, checkout)
	m.mu.Lock()
	earlier, found := m.renders[key]
	m.mu.Unlock()
	if found && earlier.repository == req.Repository {
		return earlier.result, earlier.err
	}
	if found && earlier.err == nil && m.readsTheSame(earlier.result.Inputs, req) {
		return earlier.result, nil
	}

	result, err := run()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.renders == nil {
		m.renders = map[memoKey]memoEntry{}
	}
	m.renders[key] = memoEntry{req.Repository, result, err}
	return result, err
}

// keyOf leaves out the checkout's revision, which matters only to a render that read it.
func keyOf(req argocd.Request, checkout *argocd.Repository) memoKey {
	if req.Repository != checkout {
		return memoKey{req.Render.Identity(), req.Repository}
	}
	req.Render.App.Env = maps.Clone(req.Render.App.Env)
	argocd.SetRevision(req.Render.App.Env, "")
	return memoKey{request: req.Render.Identity()}
}

// readsTheSame reports whether req would read exactly the inputs of a render on the other side.
func (m *memo) readsTheSame(inputs *render.Inputs, req argocd.Request) bool {
	app := req.Render.App
	for name, value := range inputs.Vars {
		if strings.HasPrefix(name, generators.Revision) && app.Env[name] != value {
			return false
		}
	}
	toCheck := slices.DeleteFunc(slices.Clone(inputs.Reads), func(r repo.Read) bool { return !m.mayDiffer(r.Name) })
	return repo.Unchanged(repo.WithFiles(req.Repository.Tree, app.ExtraFiles), toCheck)
}

func (m *memo) mayDiffer(name string) bool {
	for i, c := range []byte(name) {
		if c == '/' && m.changed[name[:i+1]] {
			return true
		}
	}
	return m.changed[name]
}
