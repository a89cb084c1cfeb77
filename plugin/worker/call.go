package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// call is one job, and the identical requests that wait for it.
type call struct {
	key    cache.Key
	app    string
	digest func() repo.Digest
	job    *job
	cancel context.CancelCauseFunc

	// done is closed once result and err are set.
	done   chan struct{}
	result *render.Result
	err    error

	encode  sync.Once
	encoded []byte

	// These belong to the lock of calls.
	callers  int
	finished bool
}

// Answer is a result that identical requests share. Each must call Done.
type Answer struct {
	*render.Result
	// Done says that the reply has left this process.
	Done func()
	call *call
}

// Encoded calls encode once for all who share the result.
func (a Answer) Encoded(encode func(*render.Result) []byte) []byte {
	c := a.call
	c.encode.Do(func() { c.encoded = encode(c.result) })
	return c.encoded
}

// ErrDeadline marks the cause of a context whose caller will try again.
var ErrDeadline = errors.New("the deadline has passed")

// Answer is Render for a server. Identical requests share one render, which may
// go on if ctx ends with ErrDeadline.
func (pool *Pool) Answer(ctx context.Context, req render.Request, files *archive.Snapshot) (Answer, Trace, error) {
	began := time.Now()
	work, cancel := context.WithCancelCause(pool.life)
	own := &call{key: req.Identity(), app: req.AppName(), digest: files.Digest, job: pool.newJob(req), cancel: cancel, done: make(chan struct{})}
	c := pool.calls.join(own)
	if c == own {
		files.Hold()
		pool.background.Go(func() { pool.run(work, c, req, files) })
	} else {
		cancel(nil)
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		return Answer{}, Trace{Source: Miss, Wait: time.Since(began)}, pool.giveUp(c, context.Cause(ctx))
	}
	trace := c.job.trace
	if c != own {
		trace = Trace{Source: trace.Source, Wait: time.Since(began)}
		if trace.Source == Miss {
			trace.Source = Shared
		}
	}
	done := sync.OnceFunc(func() { pool.calls.leave(c) })
	if c.err != nil {
		done()
		return Answer{}, trace, c.err
	}
	return Answer{c.result, done, c}, trace, nil
}

func (pool *Pool) run(ctx context.Context, c *call, req render.Request, files *archive.Snapshot) {
	defer files.Close()
	defer c.cancel(nil)
	c.result, c.err = c.job.render(ctx, req)
	if c.job.late.Load() {
		c.digest() // The retry may come after the files are gone.
	}
	if c.err == nil {
		pool.share(req, c.result)
	}
	if c.job.later != nil {
		pool.calls.hold(c) // The result keeps its room meanwhile.
		defer pool.calls.leave(c)
		defer c.job.later()
	}
	if pool.calls.finish(c, pool.lend) {
		pool.Finished(req, time.Since(req.Arrived), c.err)
	}
}

// giveUp returns the error for a request that cannot wait any longer.
func (pool *Pool) giveUp(c *call, cause error) error {
	defer pool.calls.leave(c)
	err := fmt.Errorf("%s: %w", c.job.doing(), cause)
	switch {
	case !errors.Is(cause, ErrDeadline):
		return err
	case pool.calls.goOn(c, pool.Background, pool.lend):
		return fmt.Errorf("%w. The render goes on, and Argo CD's next try will get its result", err)
	case c.job.started.Load():
		return fmt.Errorf("%w. The render was stopped, as SLIPWAY_BACKGROUND_RENDERS lets only %d go on", err, pool.Background)
	}
	return err
}

// lend keeps one worker for fresh requests, as the late renders go from one count to another.
func (pool *Pool) lend(from, to int) {
	extra := func(late int) int { return max(0, late+1-pool.Workers) }
	pool.queue.resize(extra(to) - extra(from))
}

// Forget drops the results that wait for an app's retry, or for any if it is "".
func (pool *Pool) Forget(app string) { pool.calls.forget(app) }
