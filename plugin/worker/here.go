package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
)

// ballast is never touched, so it takes no memory. It spares a short process its first collections.
var ballast []byte //nolint:unused // Only the collector looks at it.

// RenderHere is Render in this process, which takes on a worker's limits and must
// exit soon after. It dies if it passes the one on memory.
func RenderHere(ctx context.Context, req render.Request) (*render.Result, error) {
	self, err := os.Executable()
	if err := errors.Join(err, sandbox.AdoptOrphans()); err != nil {
		return nil, err
	}
	ballast = make([]byte, 8<<20)
	becomeWorker().Busy()
	defer holdTo(req.Policy.Limits.Memory)()
	ctx, cancel := req.Policy.WithTimeout(ctx)
	defer cancel()
	req.Self, req.Policy.Timeout = self, 0

	// The render may never return, so it has a goroutine, which talks to this one as a worker would.
	observe, step, events := req.Observe, req.Path, make(chan render.Event)
	req.Observe = func(e render.Event) { events <- e }
	var result *render.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = render.Run(ctx, req)
		done <- err
	}()
	late := make(chan struct{})
	context.AfterFunc(ctx, func() { time.Sleep(StopTime); close(late) })
	for {
		select {
		case e := <-events:
			step = cmp.Or(e.Step, step)
			observe(e)
		case err := <-done:
			if ctx.Err() != nil {
				sandbox.KillOrphans()
			}
			return result, err
		case <-late:
			sandbox.KillOrphans()
			return nil, fmt.Errorf("%s: %w", step, context.Cause(ctx))
		}
	}
}
