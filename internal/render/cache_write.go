package render

import (
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
)

// store writes a draft to the render cache, and to the work directory after init, unless the
// draft must not be kept. For a dry run it adds Result.Inputs to the draft.
func (w *workspace) store(d draft, charts generators.ChartNotes) (draft, error) {
	phase := w.req.Host.Phase
	disk, cacheIsOn := w.renderCache()
	isThrowaway := w.req.App.Preview.IsSet() && (charts.Derived || len(charts.Varying) > 0)
	cacheable := cacheIsOn && len(d.Result.Volatile) == 0 && !isThrowaway
	keep := !d.Result.Decrypted && (cacheable || phase == Init)
	if !keep && phase != DryRun {
		return d, nil
	}
	inputs, unchanged := w.inputs()
	if keep && unchanged {
		d.Result.Stored = cacheable
		data, err := w.encode(entry{Inputs: inputs, Renewal: charts.Renewal, Draft: d})
		if err == nil && phase == Init {
			err = w.leaveForGenerate(data)
		}
		if err != nil {
			return d, err
		}
		if cacheable {
			w.putOnDisk(disk, data)
		}
	}
	if phase == DryRun {
		d.Result.Inputs = &inputs
	}
	return d, nil
}

// inputs returns what the render has read so far. Unchanged is false if a read failed, or a file changed meanwhile.
func (w *workspace) inputs() (_ Inputs, unchanged bool) {
	reads, unchanged := w.files.Reads()
	return Inputs{Reads: reads, Vars: w.env.Used(), Repositories: w.remote.Repositories()}, unchanged
}

func (w *workspace) encode(e entry) ([]byte, error) {
	if w.seedWasUsed.Load() {
		e.Seed = w.seedID()
	}
	if w.fetched.Load() {
		f, err := w.fetcher()
		if err != nil {
			return nil, err
		}
		e.Scope, e.Moving = f.Access.Scope(), f.Moving()
	}
	return e.encode()
}

func (w *workspace) putOnDisk(disk cache.Disk, data []byte) {
	disk.Admit = nil
	key := w.req.entryKey(latestRender)
	if old := disk.Get(key); old != nil {
		w.noteCacheProblem(disk.Put(w.req.entryKey(previousRender), old))
	}
	w.noteCacheProblem(disk.Put(key, data))
}

func (w *workspace) leaveForGenerate(data []byte) error {
	dir, err := cache.OpenWorkDir(w.req.Host.WorkDir)
	if err != nil {
		return err
	}
	if err := dir.Leave(w.req.initKey(), w.req.Files.Root, data); err != nil {
		return fmt.Errorf("cannot write to the work directory: %w", err)
	}
	return nil
}
