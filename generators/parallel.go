package generators

import (
	"context"
	"fmt"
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

// Until returns when ctx ends, even though Helm, Kustomize and Jsonnet cannot be stopped.
func Until[T any](ctx context.Context, in *Input, work func() ([]T, error)) ([]T, error) {
	var results []T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%s: crashed: %v", in.CurrentStep(), cause)
			}
			done <- err
		}()
		results, err = work()
	}()
	select {
	case err := <-done:
		return results, err
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: %w", in.CurrentStep(), context.Cause(ctx))
	}
}
