package plugin

import (
	"cmp"
	"fmt"
	"os"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/plugin/cache"
)

// Stored returns a result made earlier from the same input, if there is one
// that needs no more work. It neither parses the repository's files nor
// connects anywhere, so it is safe outside a worker. Otherwise it notes in req
// whether Render need look again.
func Stored(req *Request) *Result {
	j, err := newJob(*req)
	if err != nil {
		return nil
	}
	defer j.close()
	undecided := false
	d := j.stored(func([]fetch.Resolution) bool { undecided = true; return false })
	if d == nil || d.Late.pending() {
		req.Frontend.Missed = d == nil && !undecided
		return nil
	}
	j.discardInit()
	d.Result.Inputs = d.inputs
	return &d.Result
}

// Scratch makes a directory in the work directory, and a function that removes it.
func Scratch(workDir string) (dir string, remove func(), err error) {
	w, err := openWorkDir(workDir)
	if err != nil {
		return "", nil, err
	}
	w.Sweep()
	return w.Scratch()
}

func openWorkDir(parent string) (cache.WorkDir, error) {
	w, err := cache.OpenWorkDir(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return "", fmt.Errorf("cannot use the work directory: %w", err)
	}
	return w, nil
}

// key covers what no render can be shared across. The files and the other
// variables count only if they are read.
func (j *job) key(more ...string) cache.Key {
	return cache.NewKey(append([]string{
		binaryID(), j.Policy.affectsResults(j.vars[generators.RepoURL]), fmt.Sprint(j.Offline, j.Frontend.Native),
		j.vars[generators.ProjectName], j.vars[generators.RepoURL], j.vars[generators.AppName], j.Path, j.Frontend.SentPath,
		j.Env[ParametersVariable], fmt.Sprintf("%q%q", j.envSettings, j.Params),
	}, more...)...)
}

// workKey keeps apart the stock server's requests, which each have their own Root.
func (j *job) workKey() cache.Key { return j.key(j.Root, fmt.Sprintf("%q", j.vars)) }

// stored asks unmoved about an entry that holds but for its branches and ranges.
func (j *job) stored(unmoved func([]fetch.Resolution) bool) *draft {
	now := cache.Now{Tree: j.tree, Vars: j.vars, SameRemote: func(scope string, _ []fetch.Resolution) bool {
		access, err := j.access()
		return err == nil && access.Scope() == scope
	}}
	var e *cache.Entry[draft]
	// What init resolved a moment ago is not resolved again.
	if w, has := j.workDir(); has && !j.Init {
		e = cache.Left[draft](w, j.workKey(), now)
	}
	if renders, on := j.renders(); e == nil && on {
		sameScope := now.SameRemote
		now.SameRemote = func(scope string, moving []fetch.Resolution) bool {
			return sameScope(scope, nil) && (len(moving) == 0 || j.knownUnmoved(moving) || unmoved(moving))
		}
		e = cache.Get[draft](renders, j.key(), now)
	}
	if e == nil {
		return nil
	}
	d := &e.Result
	if d.Result.Reused = true; j.Frontend.Inputs {
		d.inputs = &Inputs{Reads: e.Reads, Vars: e.Vars}
	}
	return d
}

// workDir returns the work directory, which a server's requests have no use for.
func (j *job) workDir() (cache.WorkDir, bool) {
	if j.Frontend.Files != nil || j.Frontend.DryRun {
		return "", false
	}
	w, err := openWorkDir(j.WorkDir)
	return w, err == nil
}

// discardInit sees to it that init's result is used once, and that an earlier
// init does not stand in for one that fails.
func (j *job) discardInit() {
	if w, has := j.workDir(); has {
		w.Discard(j.workKey())
	}
}

func (j *job) renders() (cache.Renders, bool) {
	if j.NoCache || j.Frontend.Explain || j.Policy.CacheSize == 0 {
		return cache.Renders{}, false
	}
	renders, err := cache.OpenRenders(cmp.Or(j.Policy.CacheDir, os.TempDir()), int64(j.Policy.CacheSize))
	j.noteCacheFault(err)
	return renders, err == nil
}

// noteCacheFault lets the render go on: the cache only saves time.
func (j *job) noteCacheFault(err error) {
	if err != nil && j.Observe != nil {
		j.Observe(Event{Trouble: "cannot use the render cache: " + err.Error()})
	}
}

func (j *job) store(d *draft) error {
	renders, cacheOn := j.renders()
	if cacheOn = cacheOn && len(d.Result.Volatile) == 0; d.secret || !cacheOn && !j.Init {
		return nil
	}
	reads, stable := j.files.Reads()
	if !stable {
		return nil
	}
	entry := cache.Entry[draft]{Reads: reads, Vars: j.env.Used(), Result: *d}
	if j.fetched.Load() {
		fetcher, err := j.fetcher()
		if err != nil {
			return err
		}
		entry.Scope, entry.Moving = fetcher.Access.Scope(), fetcher.Moving()
	}
	if cacheOn {
		j.noteCacheFault(cache.Put(renders, j.key(), entry))
	}
	if !j.Init {
		return nil
	}
	w, err := openWorkDir(j.WorkDir)
	if err != nil {
		return err
	}
	w.Sweep()
	if err := cache.Leave(w, j.workKey(), j.Root, entry); err != nil {
		return fmt.Errorf("cannot write to the work directory: %w", err)
	}
	return nil
}
