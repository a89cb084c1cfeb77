package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// cleanUpTime is how long a render that is over the memory limit gets to remove
// its files. It may go on allocating meanwhile.
const cleanUpTime = 50 * time.Millisecond

// ballast is never touched, so it takes no memory. It spares a short process its first collections.
var ballast []byte //nolint:unused // Only the collector looks at it.

// RenderHere answers from the caches, or else renders in this process, under a
// worker's limits. Redis may be nil.
//
// A render that passes a limit cannot be stopped, so the process must exit soon after an error.
func RenderHere(ctx context.Context, req render.Request, redis *cache.Redis) (*render.Result, error) {
	req.Repeated = render.Repeated(req, redis, func(write func()) { write() })
	stores := render.Stores{Redis: redis}
	result, checked := render.Cached(req, stores)
	if result != nil {
		return result, nil
	}
	req.CacheChecked = checked
	result, err := runHere(ctx, req, render.Run)
	if err == nil && redis != nil && result.Stored && !result.Reused {
		_ = render.Share(req, stores) // Redis reports a failure to its observer.
	}
	return result, err
}

// FormHere is render.Form, run as RenderHere runs a render.
func FormHere(ctx context.Context, req render.Request) ([]settings.Field, error) {
	return runHere(ctx, req, render.Form)
}

// runHere is the watchdog. The work may never return, so it has a goroutine of its own.
func runHere[T any](ctx context.Context, req render.Request, work func(context.Context, render.Request) (T, error)) (none T, err error) {
	req.Self, err = os.Executable()
	if err != nil {
		return none, err
	}
	if err := sandbox.AdoptOrphans(); err != nil {
		return none, err
	}
	if dir, err := cache.OpenWorkDir(req.WorkDir); err == nil {
		dir.Sweep() // A command that was killed has left its scratch space.
	}
	ballast = make([]byte, 8<<20)
	becomeWorker().Busy()
	overLimit, unwatch := watchMemory(req.Policy.Limits.Memory)
	defer unwatch()
	blame := func(step string) {
		onRefusedMemory(printable.Text(step) + ": " + explainMemory(heapExhausted, req.Policy.Limits.Memory).Error())
	}
	blame(req.Path)
	liftLimit := refuseMemoryOver(req.Policy.Limits.Memory)
	ctx, cancel := req.Policy.WithTimeout(ctx)
	defer cancel()
	req.Policy.Timeout = 0

	observe, events := req.Observe, make(chan render.Event)
	req.Observe = func(e render.Event) {
		if e.Step != "" {
			blame(e.Step)
		}
		events <- e
	}
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work(ctx, req)
		done <- err
	}()
	abandon := make(chan struct{})
	context.AfterFunc(ctx, func() {
		time.Sleep(StopTime)
		close(abandon)
	})
	for step := req.Path; ; {
		select {
		case e := <-events:
			step = cmp.Or(e.Step, step)
			if observe != nil {
				observe(e)
			}
		case err := <-done:
			liftLimit()
			if ctx.Err() != nil {
				sandbox.KillOrphans()
			}
			return result, err
		case cause := <-overLimit:
			cancel()
			select {
			case <-done:
			case <-time.After(cleanUpTime):
			}
			return none, fmt.Errorf("%s: %w", step, explainMemory(cause, req.Policy.Limits.Memory))
		case <-abandon:
			sandbox.KillOrphans()
			return none, fmt.Errorf("%s: %w", step, context.Cause(ctx))
		}
	}
}
