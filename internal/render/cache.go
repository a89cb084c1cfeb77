package render

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// entry is a draft with all that its render read. It is used only while that is unchanged.
type entry struct {
	Inputs Inputs
	// Scope is that of the render's downloads, if it had any, and Moving is what
	// those that are not pinned resolved to.
	Scope  string
	Moving []fetch.Resolution
	Draft  draft
}

// previous marks the key of an app's earlier entry. With two, comparing two
// revisions does not push each one out in turn.
const previous = "previous"

// Cached returns a result that needs no more work, or nil. It neither parses the
// repository's files nor connects anywhere, so it is safe outside a worker.
// Checked means that Run would find nothing in the cache either.
func Cached(req Request) (result *Result, checked bool) {
	w, err := Open(req)
	if err != nil {
		return nil, false
	}
	defer w.Close()
	checked = true
	d, found := w.find(func([]fetch.Resolution) bool { checked = false; return false })
	if !found || d.Post.pending() {
		return nil, checked && !found
	}
	w.discardInit()
	return &d.Result, true
}

// lookUp also uses up init's result, so that it never stands in for an init that fails.
func (w *Workspace) lookUp(ctx context.Context) (draft, bool) {
	defer w.discardInit()
	if w.req.CacheChecked {
		return draft{}, false
	}
	return w.find(func(moving []fetch.Resolution) bool {
		// If one has moved, the render that follows finds the new download waiting.
		_, err := generators.Collect(moving, func(was fetch.Resolution) ([]struct{}, error) {
			now, err := w.Remote.Get(ctx, was.Ref)
			if err == nil && now.Resolved != was.Resolved {
				err = errors.New("it has moved")
			}
			return nil, err
		})
		return err == nil
	})
}

// find asks unmoved about an entry that is current but for its branches and ranges.
func (w *Workspace) find(unmoved func([]fetch.Resolution) bool) (draft, bool) {
	if dir, ok := w.workDir(); ok && !w.req.Init {
		// What init resolved a moment ago is not resolved again.
		if d, ok := w.decode(dir.Get(w.initKey()), func([]fetch.Resolution) bool { return true }); ok {
			return d, true
		}
	}
	store := w.renders()
	if store == nil {
		return draft{}, false
	}
	if d, ok := w.decode(store.Get(w.req.Key()), unmoved); ok {
		return d, true
	}
	return w.decode(store.Get(w.req.Key(previous)), unmoved)
}

// decode returns an entry's draft if a render now would read just the same again.
func (w *Workspace) decode(data []byte, unmoved func([]fetch.Resolution) bool) (draft, bool) {
	var e entry
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&e) != nil ||
		!generators.NewEnv(w.vars, w.req.Dialect).Agrees(e.Inputs.Vars) || !repo.Unchanged(w.tree, e.Inputs.Reads) {
		return draft{}, false
	}
	if e.Scope != "" {
		f, err := w.fetcher()
		if err != nil || f.Access.Scope() != e.Scope || !f.Unmoved(e.Moving) && !unmoved(e.Moving) {
			return draft{}, false
		}
	}
	e.Draft.Result.Reused = true
	if w.req.WantInputs {
		e.Draft.Result.Inputs = &e.Inputs
	}
	return e.Draft, true
}

// store keeps a draft where it may be kept, and returns it with its Inputs if they are wanted.
func (w *Workspace) store(d draft) (_ draft, err error) {
	store := w.renders()
	if len(d.Result.Volatile) > 0 {
		store = nil
	}
	keep := !d.Result.Decrypted && (store != nil || w.req.Init)
	if !keep && !w.req.WantInputs && !w.req.Explain {
		return d, nil
	}
	reads, stable := w.files.Reads()
	e := entry{Inputs: Inputs{Reads: reads, Vars: w.env.Used(), Repositories: w.Remote.Repositories()}, Draft: d}
	if keep && stable {
		err = w.put(store, e)
	}
	if w.req.WantInputs || w.req.Explain {
		d.Result.Inputs = &e.Inputs
	}
	return d, err
}

func (w *Workspace) put(store cache.Store, e entry) error {
	if w.fetched.Load() {
		f, err := w.fetcher()
		if err != nil {
			return err
		}
		e.Scope, e.Moving = f.Access.Scope(), f.Moving()
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(e); err != nil {
		return err
	}
	if store != nil {
		if old := store.Get(w.req.Key()); old != nil {
			w.noteCacheProblem(store.Put(w.req.Key(previous), old))
		}
		w.noteCacheProblem(store.Put(w.req.Key(), data.Bytes()))
	}
	if !w.req.Init {
		return nil
	}
	dir, err := cache.OpenWorkDir(w.req.WorkDir)
	if err != nil {
		return err
	}
	if err := dir.Leave(w.initKey(), w.req.Root, data.Bytes()); err != nil {
		return fmt.Errorf("cannot write to the work directory: %w", err)
	}
	return nil
}

// renders returns the render cache, or nil if it is off.
func (w *Workspace) renders() cache.Store {
	p := w.req.Policy
	if w.req.NoCache || w.req.Explain || p.CacheSize == 0 {
		return nil
	}
	disk, err := cache.OpenDisk(p.CacheDir, "renders", int64(p.CacheSize))
	if err != nil {
		w.noteCacheProblem(err)
		return nil
	}
	return disk
}

// noteCacheProblem lets the render go on: the cache only saves time.
func (w *Workspace) noteCacheProblem(err error) {
	if err != nil {
		w.req.Observe(Event{Trouble: "cannot use the render cache: " + err.Error()})
	}
}

// initKey keeps apart the stock server's requests, which each have their own Root.
func (w *Workspace) initKey() cache.Key { return w.req.Key(w.req.Root, fmt.Sprintf("%q", w.vars)) }

// workDir returns where init leaves its result, unless no init can have come first.
func (w *Workspace) workDir() (cache.WorkDir, bool) {
	if w.req.Files != nil || w.req.DryRun {
		return cache.WorkDir{}, false
	}
	dir, err := cache.OpenWorkDir(w.req.WorkDir)
	return dir, err == nil
}

func (w *Workspace) discardInit() {
	if dir, ok := w.workDir(); ok {
		dir.Discard(w.initKey())
	}
}
