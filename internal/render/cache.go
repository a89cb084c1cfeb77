package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// previous marks the key of an app's earlier entry. With two, comparing two
// revisions does not push each one out in turn.
const previous = "previous"

// Stores is what a look-up outside a worker may use besides the disk.
type Stores struct {
	// Redis, if set, is asked after the disk. What it gives is copied there.
	Redis *cache.Redis
	Admit cache.Admit
	// Later, if set, is given the work that a result need not wait for.
	Later func(work func())
}

// Cached returns a result that needs no more work, or nil. It neither parses the
// repository's files nor asks any source, so it is safe outside a worker.
// Checked means that Run would find nothing in the cache either.
func Cached(req Request, stores Stores) (result *Result, checked bool) {
	w, err := Open(req)
	if err != nil {
		return nil, false
	}
	defer w.Close()
	checked = true
	d, found := w.find(stores, func([]fetch.Resolution) bool { checked = false; return false })
	if !found || d.Post.pending() {
		return nil, checked && !found
	}
	w.discardInit()
	return &d.Result, true
}

// Share copies a request's entry from the disk to Redis.
func Share(req Request, stores Stores) error {
	req.Path = cleanPath(req.Path)
	disk, err := Renders(req.Policy)
	if err != nil {
		return err
	}
	disk.Admit = stores.Admit
	key := req.entryKey()
	if data := disk.Get(key); data != nil {
		return stores.Redis.Store(nil).Put(key, data)
	}
	return nil
}

func (r Request) entryKey(more ...string) cache.Key { return r.Key(more...).Of(r.AppName()) }

// lookUp also uses up init's result, so that it never stands in for an init that fails.
func (w *Workspace) lookUp(ctx context.Context) (draft, bool) {
	defer w.discardInit()
	if w.req.CacheChecked {
		return draft{}, false
	}
	return w.find(Stores{}, func(moving []fetch.Resolution) bool {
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
func (w *Workspace) find(stores Stores, unmoved func([]fetch.Resolution) bool) (draft, bool) {
	if dir, ok := w.workDir(); ok && !w.req.Init {
		// What init resolved a moment ago is not resolved again.
		if e, ok := w.current(dir.Get(w.initKey())); ok {
			return w.reuse(e), true
		}
	}
	disk, ok := w.renders()
	if !ok {
		return draft{}, false
	}
	disk.Admit = stores.Admit
	key, anyCurrent := w.req.entryKey(), false
	use := func(e entry, current bool) bool {
		anyCurrent = anyCurrent || current
		return current && (w.stillResolves(e) || unmoved(e.Moving))
	}
	for _, key := range []cache.Key{key, w.req.entryKey(previous)} {
		if e, current := w.current(disk.Get(key)); use(e, current) {
			return w.reuse(e), true
		}
	}
	if stores.Redis == nil || anyCurrent {
		return draft{}, false
	}
	data := stores.Redis.Store(stores.Admit).Get(key)
	e, current := w.current(data)
	if !current {
		return draft{}, false
	}
	usable := use(e, current)
	if usable && !e.Draft.Post.pending() && stores.Later != nil {
		stores.Later(func() { w.putOnDisk(disk, data) })
	} else {
		w.putOnDisk(disk, data) // A worker may be next, and it has only the disk.
	}
	if !usable {
		return draft{}, false
	}
	e.Draft.Result.FromRedis = true
	return w.reuse(e), true
}

// current returns an entry if a render now would read just the same files and variables.
func (w *Workspace) current(data []byte) (entry, bool) {
	e, err := decodeEntry(data)
	if err != nil || !generators.NewEnv(w.vars, w.req.Dialect).Agrees(e.Inputs.Vars) || !repo.Unchanged(w.tree, e.Inputs.Reads) {
		return e, false
	}
	if e.Scope == "" {
		return e, true
	}
	f, err := w.fetcher()
	return e, err == nil && f.Access.Scope() == e.Scope
}

// stillResolves reports whether the download cache alone vouches for an entry's downloads.
func (w *Workspace) stillResolves(e entry) bool {
	if len(e.Moving) == 0 {
		return true
	}
	f, err := w.fetcher()
	return err == nil && f.Unmoved(e.Moving)
}

func (w *Workspace) reuse(e entry) draft {
	e.Draft.Result.Reused = true
	if w.req.WantInputs {
		e.Draft.Result.Inputs = &e.Inputs
	}
	return e.Draft
}

// store keeps a draft where it may be kept, and returns it with its Inputs if they are wanted.
func (w *Workspace) store(d draft) (draft, error) {
	disk, cacheable := w.renders()
	cacheable = cacheable && len(d.Result.Volatile) == 0
	keep := !d.Result.Decrypted && (cacheable || w.req.Init)
	if !keep && !w.req.WantInputs && !w.req.Explain {
		return d, nil
	}
	reads, stable := w.files.Reads()
	inputs := Inputs{Reads: reads, Vars: w.env.Used(), Repositories: w.Remote.Repositories()}
	if keep && stable {
		d.Result.Stored = cacheable
		data, err := w.encode(entry{Inputs: inputs, Draft: d})
		if err == nil && w.req.Init {
			err = w.leaveForGenerate(data)
		}
		if err != nil {
			return d, err
		}
		if cacheable {
			w.putOnDisk(disk, data)
		}
	}
	if w.req.WantInputs || w.req.Explain {
		d.Result.Inputs = &inputs
	}
	return d, nil
}

func (w *Workspace) encode(e entry) ([]byte, error) {
	if w.fetched.Load() {
		f, err := w.fetcher()
		if err != nil {
			return nil, err
		}
		e.Scope, e.Moving = f.Access.Scope(), f.Moving()
	}
	return e.encode()
}

func (w *Workspace) putOnDisk(disk cache.Disk, data []byte) {
	disk.Admit = nil
	key := w.req.entryKey()
	if old := disk.Get(key); old != nil {
		w.noteCacheProblem(disk.Put(w.req.entryKey(previous), old))
	}
	w.noteCacheProblem(disk.Put(key, data))
}

func (w *Workspace) leaveForGenerate(data []byte) error {
	dir, err := cache.OpenWorkDir(w.req.WorkDir)
	if err != nil {
		return err
	}
	if err := dir.Leave(w.initKey(), w.req.Root, data); err != nil {
		return fmt.Errorf("cannot write to the work directory: %w", err)
	}
	return nil
}

// renders returns the render cache, unless it is off.
func (w *Workspace) renders() (cache.Disk, bool) {
	if w.Remote.Afresh.Load() || w.req.Explain || w.req.Policy.CacheSize == 0 {
		return cache.Disk{}, false
	}
	disk, err := Renders(w.req.Policy)
	w.noteCacheProblem(err)
	return disk, err == nil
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
