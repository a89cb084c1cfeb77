package render

import (
	"context"
	"errors"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/stable"
)

// recheckFunc reports whether branches, tags and version ranges still resolve as they did.
type recheckFunc func([]fetch.Resolution) bool

// lookUp returns a cached draft, and uses the network if that is needed to check the draft.
// It also removes init's result, so that a later generate cannot use it after an init that failed.
func (w *workspace) lookUp(ctx context.Context) (draft, bool) {
	defer w.discardInit()
	if w.req.Host.CacheChecked {
		return draft{}, false
	}
	return w.find(Caches{}, func(resolutions []fetch.Resolution) bool {
		// If a reference has moved, the render that follows reuses the download made here.
		_, err := generators.Collect(resolutions, func(was fetch.Resolution) ([]struct{}, error) {
			now, err := w.remote.Get(ctx, was.Ref)
			if err == nil && now.Resolved != was.Resolved {
				err = errors.New("the reference has moved")
			}
			return nil, err
		})
		return err == nil
	})
}

// find returns a cached draft: from init, from the disk, or from Redis.
// If the draft's remote references may have moved, recheck decides.
func (w *workspace) find(caches Caches, recheck recheckFunc) (draft, bool) {
	if dir, ok := w.workDir(); ok && w.req.Host.Phase == Generate {
		// The references that init resolved a moment ago are not resolved again.
		if e, ok := w.decodeIfCurrent(dir.Get(w.req.initKey())); ok {
			return w.reuse(e), true
		}
	}
	disk, ok := w.renderCache()
	if !ok {
		return draft{}, false
	}
	disk.Admit = caches.Admit
	diskIsCurrent := false
	for _, name := range []string{latestRender, previousRender} {
		e, current := w.decodeIfCurrent(disk.Get(w.req.entryKey(name)))
		if current && w.resolvesAsBefore(e, recheck) {
			return w.reuse(e), true
		}
		diskIsCurrent = diskIsCurrent || current
	}
	if caches.Redis == nil || diskIsCurrent {
		return draft{}, false
	}
	return w.findInRedis(caches, disk, recheck)
}

// findInRedis copies the entry that it finds to the disk.
func (w *workspace) findInRedis(caches Caches, disk cache.Disk, recheck recheckFunc) (draft, bool) {
	data := caches.Redis.Store(caches.Admit).Get(w.req.entryKey(latestRender))
	e, current := w.decodeIfCurrent(data)
	if !current {
		return draft{}, false
	}
	usable := w.resolvesAsBefore(e, recheck)
	if usable && !e.Draft.Post.pending() && caches.AfterReply != nil {
		caches.AfterReply(func() { w.putOnDisk(disk, data) })
	} else {
		w.putOnDisk(disk, data) // A worker may need the entry next, and a worker reads only the disk.
	}
	if !usable {
		return draft{}, false
	}
	e.Draft.Result.FromRedis = true
	return w.reuse(e), true
}

// decodeIfCurrent returns an entry if a render now would read the same files and
// variables, derive the same values, and download with the same permissions.
func (w *workspace) decodeIfCurrent(data []byte) (entry, bool) {
	e, err := decodeEntry(data)
	if err != nil {
		return e, false
	}
	if !generators.NewEnv(w.vars, w.req.App.Dialect).Agrees(e.Inputs.Vars) || !repo.Unchanged(w.tree, e.Inputs.Reads) {
		return e, false
	}
	if e.Seed != (stable.Key{}) && e.Seed != w.seedID() {
		return e, false
	}
	if !e.Renewal.IsZero() && !time.Now().Before(e.Renewal) {
		return e, false
	}
	if e.Scope == "" {
		return e, true
	}
	f, err := w.fetcher()
	return e, err == nil && f.Access.Scope() == e.Scope
}

// resolvesAsBefore calls recheck only if the download cache cannot tell.
func (w *workspace) resolvesAsBefore(e entry, recheck recheckFunc) bool {
	if len(e.Moving) == 0 {
		return true
	}
	if f, err := w.fetcher(); err == nil && f.Unmoved(e.Moving) {
		return true
	}
	return recheck(e.Moving)
}

func (w *workspace) reuse(e entry) draft {
	e.Draft.Result.Reused = true
	if w.req.Host.Phase == DryRun {
		e.Draft.Result.Inputs = &e.Inputs
	}
	return e.Draft
}

// renderCache returns the render cache on disk, unless it is off.
func (w *workspace) renderCache() (cache.Disk, bool) {
	if w.remote.Afresh.Load() || w.req.App.Explain || w.req.App.Policy.CacheSize == 0 {
		return cache.Disk{}, false
	}
	disk, err := Renders(w.req.App.Policy)
	w.noteCacheProblem(err)
	return disk, err == nil
}

// noteCacheProblem reports an error and lets the render go on, as the cache only saves time.
func (w *workspace) noteCacheProblem(err error) {
	if err != nil {
		w.req.Host.Observe(Event{Trouble: "cannot use the render cache: " + err.Error()})
	}
}

// workDir returns where init leaves its result, unless no init can have come before this request.
func (w *workspace) workDir() (cache.WorkDir, bool) {
	if w.req.Files.Tree != nil || w.req.Host.Phase == DryRun {
		return cache.WorkDir{}, false
	}
	dir, err := cache.OpenWorkDir(w.req.Host.WorkDir)
	return dir, err == nil
}

func (w *workspace) discardInit() {
	if dir, ok := w.workDir(); ok {
		dir.Discard(w.req.initKey())
	}
}
