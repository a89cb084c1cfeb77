package plugin

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/plugin/cache"
)

// Stored returns a result made earlier from the same input, or nil. It parses
// none of the repository's files, so it is safe outside a worker.
func Stored(req Request) *Result {
	j, err := newJob(req)
	if err != nil {
		return nil
	}
	defer j.close()
	return j.stored()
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
		binaryID(), j.Policy.affectsResults(j.vars[generators.RepoURL]), strconv.FormatBool(j.Offline),
		j.vars[generators.ProjectName], j.vars[generators.RepoURL], j.vars[generators.AppName], j.Path, j.Frontend.SentPath,
		j.Env[parametersVariable], fmt.Sprintf("%q%q", j.envSettings, j.Params),
	}, more...)...)
}

// workKey keeps apart the stock server's requests, which each have their own Root.
func (j *job) workKey() cache.Key { return j.key(j.Root, fmt.Sprintf("%q", j.vars)) }

func (j *job) stored() *Result {
	result, ok := j.fromInit()
	if renders, on := j.renders(); !ok && on {
		result, ok = cache.Get[Result](renders, j.key(), j.tree, j.vars)
	}
	if !ok {
		return nil
	}
	result.Reused = true
	return &result
}

func (j *job) fromInit() (result Result, ok bool) {
	if j.Frontend.Files != nil {
		return result, false
	}
	w, err := openWorkDir(j.WorkDir)
	if err != nil {
		return result, false
	}
	if j.Init {
		// If this init fails, an earlier one must not stand in for it.
		w.Discard(j.workKey())
		return result, false
	}
	return cache.Take[Result](w, j.workKey(), j.tree, j.vars)
}

func (j *job) renders() (cache.Renders, bool) {
	if j.NoCache || j.Policy.CacheSize == 0 {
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

func (j *job) store(result *Result) error {
	renders, cacheOn := j.renders()
	if cacheOn = cacheOn && len(result.Volatile) == 0; !cacheOn && !j.Init {
		return nil
	}
	reads, stable := j.files.Reads()
	if !stable {
		return nil
	}
	entry := cache.Entry[Result]{Reads: reads, Vars: j.env.Used(), Result: *result}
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
