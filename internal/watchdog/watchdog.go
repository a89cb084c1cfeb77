// Package watchdog enforces a render's limits on time and memory inside the process that renders.
// Helm, Kustomize and Jsonnet cannot be stopped, so a render that passes a limit must end
// its process: a worker, or a command that renders one app.
package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
)

const (
	// StopTime is how long a cancelled render gets to stop before it is abandoned.
	StopTime = sandbox.Grace + 400*time.Millisecond
	// cleanUpTime is how long a render that is over the memory limit gets to remove
	// its files. It is short because the render may go on allocating meanwhile.
	cleanUpTime = 50 * time.Millisecond
)

// ballast is never touched, so it takes no memory. It spares a short process its first garbage collections.
var ballast []byte //nolint:unused // Only the collector looks at it.

// PrepareProcess sets up a process whose only job is to render.
func PrepareProcess() *Idle {
	// Only slipway's fetcher may connect, whatever a library takes for a URL.
	http.DefaultTransport = &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return nil, errors.ErrUnsupported }}
	preferForOOMKill()
	return TuneMemory()
}

// Render is render.Run under the policy's limits. The process must exit soon after an error.
func Render(ctx context.Context, req render.Request) (*render.Result, error) {
	return Run(ctx, req, render.Run)
}

// Run calls work under the policy's limits. After an error, work may still be running,
// so the process must exit soon.
func Run[T any](ctx context.Context, req render.Request, work func(context.Context, render.Request) (T, error)) (T, error) {
	var none T
	if err := prepareCommand(&req.Host); err != nil {
		return none, err
	}
	memoryLimit := req.App.Policy.Limits.Memory
	overLimit, unwatch := watchMemory(memoryLimit)
	defer unwatch()
	blameStep(req.App.Path, memoryLimit)
	liftLimit := refuseMemoryOver(memoryLimit)
	ctx, cancel := req.App.Policy.WithTimeout(ctx)
	defer cancel()

	observe, events := req.Host.Observe, make(chan render.Event)
	req.Host.Observe = func(e render.Event) {
		if e.Step != "" {
			blameStep(e.Step, memoryLimit)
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
	for step := req.App.Path; ; {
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
			return none, fmt.Errorf("%s: %w", step, cause.Explain(memoryLimit))
		case <-abandon:
			sandbox.KillOrphans()
			return none, fmt.Errorf("%s: %w", step, context.Cause(ctx))
		}
	}
}

func prepareCommand(host *render.Host) (err error) {
	host.Self, err = os.Executable()
	if err != nil {
		return err
	}
	if err := sandbox.AdoptOrphans(); err != nil {
		return err
	}
	if dir, err := cache.OpenWorkDir(host.WorkDir); err == nil {
		dir.Sweep() // An earlier command that was killed has left its scratch space.
	}
	ballast = make([]byte, 8<<20)
	PrepareProcess().Busy()
	return nil
}

// blameStep names the step in the error for an allocation that the kernel refuses.
func blameStep(step string, memoryLimit limit.Size) {
	onRefusedMemory(printable.Text(step) + ": " + HeapExhausted.Explain(memoryLimit).Error())
}
