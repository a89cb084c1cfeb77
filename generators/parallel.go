package generators

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Collect runs work on each item, on all cores, and joins the results in the
// items' order. Of several errors it returns the first item's, so that a
// failure reads the same every time.
func Collect[In, Out any](items []In, work func(In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(items))
	errs := make([]error, len(items))
	var next atomic.Int64
	var failed atomic.Bool
	run := func() {
		for !failed.Load() {
			i := int(next.Add(1)) - 1
			if i >= len(items) {
				return
			}
			results[i], errs[i] = work(items[i])
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	}
	var others sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) - 1 {
		others.Go(run)
	}
	run()
	others.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(results...), nil
}
