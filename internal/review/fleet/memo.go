package fleet

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// memo holds one command's renders in memory. A source is rendered only once for
// both sides of a comparison, unless it read something that differs between them.
type memo struct {
	// changed holds the paths that may differ between the two sides, and their parent
	// directories. A name that ends in a slash covers everything below it.
	changed map[string]bool

	mu          sync.Mutex
	renders     map[memoKey]memoEntry
	expansions  map[cache.Key]expansion
	discoveries map[memoKey]func() (bool, error)
	// texts holds each distinct manifest once, since many apps give the same CRDs. size counts their bytes.
	texts map[string]string
	size  limit.Size
}

func newMemo() *memo {
	return &memo{
		renders: map[memoKey]memoEntry{}, expansions: map[cache.Key]expansion{},
		discoveries: map[memoKey]func() (bool, error){}, texts: map[string]string{},
	}
}

type memoKey struct {
	request cache.Key
	// repository is nil for the checkout, so that its two sides have the same key.
	repository *argocd.Repository
}

type memoEntry struct {
	result *render.Result
	err    error
	took   time.Duration

	repository *argocd.Repository
	helm       generators.HelmVersion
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
func (m *memo) render(req argocd.Request, checkout *argocd.Repository, run func() memoEntry) memoEntry {
	key := keyOf(req, checkout)
	m.mu.Lock()
	earlier, found := m.renders[key]
	m.mu.Unlock()
	if found && m.isValid(earlier, req) {
		return earlier
	}

	done := run()
	done.repository, done.helm = req.Repository, req.Render.App.Policy.HelmVersion
	if done.result != nil {
		m.keep(done.result.Manifests)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.renders[key] = done
	return done
}

// discover asks a plugin about an app only once for each side, since its rule may run a command, and a side may be walked again.
func (m *memo) discover(req render.Request, checkout *argocd.Repository, ask func() (bool, error)) (bool, error) {
	key := memoKey{req.Identity(), checkout}
	m.mu.Lock()
	if m.discoveries[key] == nil {
		m.discoveries[key] = sync.OnceValues(ask)
	}
	answer := m.discoveries[key]
	m.mu.Unlock()
	return answer()
}

func (m *memo) expansion(key cache.Key) (_ expansion, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier, found := m.expansions[key]
	return earlier, found
}

func (m *memo) setExpansion(key cache.Key, done expansion) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expansions[key] = done
}

// keep counts manifests towards the memory of the command, and shares their text with equal manifests.
func (m *memo) keep(manifests []render.Manifest) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, given := range manifests {
		text, known := m.texts[given.JSON]
		if !known {
			text = strings.Clone(given.JSON) // The text may be part of a whole cache entry, which it would keep in memory.
			m.texts[text] = text
			m.size += limit.Size(len(text))
		}
		manifests[i].JSON = text
	}
}

func (m *memo) kept() limit.Size {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.size
}

// keyOf leaves out the checkout's revision, which matters only to a render that read it,
// and the version of Helm, which matters only to a render that has a chart.
func keyOf(req argocd.Request, checkout *argocd.Repository) memoKey {
	req.Render.App.Policy.HelmVersion = ""
	if req.Repository != checkout {
		return memoKey{req.Render.Identity(), req.Repository}
	}
	req.Render.App.Env = maps.Clone(req.Render.App.Env)
	argocd.SetRevision(req.Render.App.Env, "")
	return memoKey{request: req.Render.Identity()}
}

func (m *memo) isValid(earlier memoEntry, req argocd.Request) bool {
	if earlier.helm != req.Render.App.Policy.HelmVersion && (earlier.err != nil || earlier.result.UsedHelm()) {
		return false
	}
	if earlier.repository == req.Repository {
		return true
	}
	if failure, ok := errors.AsType[*render.Failure](earlier.err); ok {
		return m.readsTheSame(&failure.Progress.Inputs, req)
	}
	return earlier.err == nil && m.readsTheSame(earlier.result.Inputs, req)
}

// readsTheSame reports whether req would read exactly the inputs of a render on the other side.
func (m *memo) readsTheSame(inputs *render.Inputs, req argocd.Request) bool {
	app := req.Render.App
	for name, value := range inputs.Vars {
		if strings.HasPrefix(name, generators.Revision) && app.Env[name] != value {
			return false
		}
	}
	return m.isUnchanged(repo.WithFiles(req.Repository.Tree, app.ExtraFiles), inputs.Reads)
}

// isUnchanged reports whether one side of the checkout gives the answers that the other side gave to some reads.
func (m *memo) isUnchanged(tree repo.Tree, reads []repo.Read) bool {
	return repo.Unchanged(tree, slices.DeleteFunc(slices.Clone(reads), func(r repo.Read) bool { return !m.mayDiffer(r.Name) }))
}

func (m *memo) mayDiffer(name string) bool {
	for i, c := range []byte(name) {
		if c == '/' && m.changed[name[:i+1]] {
			return true
		}
	}
	return m.changed[name]
}
