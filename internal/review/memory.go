package review

import (
	"fmt"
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

// memory holds a session's results, so that a source is rendered only once unless it read something that has changed.
type memory struct {
	outcomes sync.Map // from cache.Key to outcome
	// changed has the paths that may differ between the two sides, with their
	// parents. A name that ends in a slash stands for all below it.
	changed map[string]bool
}

type outcome struct {
	repository *argocd.Repository
	result     *render.Result
	err        error
}

func (m *memory) setChanged(names []string) {
	m.changed = map[string]bool{".": true}
	for _, name := range names {
		for m.changed[name+"/"] = true; name != "."; name = path.Dir(name) {
			m.changed[name] = true
		}
	}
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

// recall calls run unless an earlier outcome holds for req.
func (m *memory) recall(req argocd.Request, own *argocd.Repository, run func() (*render.Result, error)) (*render.Result, error) {
	key := keyOf(req, own)
	stored, _ := m.outcomes.Load(key)
	if o, known := stored.(outcome); known && (o.repository == req.Repository || o.err == nil && m.holds(o.result.Inputs, req)) {
		return o.result, o.err
	}
	result, err := run()
	m.outcomes.Store(key, outcome{req.Repository, result, err})
	return result, err
}

// holds reports whether req, on the other side, would read just the same.
func (m *memory) holds(inputs *render.Inputs, req argocd.Request) bool {
	for name, value := range inputs.Vars {
		if strings.HasPrefix(name, generators.Revision) && req.Env[name] != value {
			return false
		}
	}
	doubtful := slices.DeleteFunc(slices.Clone(inputs.Reads), func(r repo.Read) bool { return !m.mayDiffer(r.Name) })
	return repo.Unchanged(repo.WithFiles(req.Repository.Tree, req.Extra), doubtful)
}

func (m *memory) mayDiffer(name string) bool {
	for i, c := range []byte(name) {
		if c == '/' && m.changed[name[:i+1]] {
			return true
		}
	}
	return m.changed[name]
}
