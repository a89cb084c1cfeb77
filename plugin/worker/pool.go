package worker

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Pool renders in a fixed number of warm workers, one request at a time each.
type Pool struct {
	workDir  string
	size     int
	queue    *queue
	inflight inflight
	replaced atomic.Int64

	mu sync.Mutex
	// idle is a stack, so that a quiet server keeps one worker's caches warm.
	idle []*process
	// recovering counts workers on their way back to idle.
	recovering sync.WaitGroup
}

// Source says where a result came from.
type Source string

// The sources.
const (
	Hit    Source = "hit"    // the render cache
	Miss   Source = "miss"   // a worker
	Shared Source = "shared" // an identical request's render
)

// Trace says how a request was answered, and where its time went.
type Trace struct {
	Source               Source
	Lookup, Wait, Render time.Duration
}

// NewPool returns a pool that starts its workers as they are needed.
func NewPool(size int, workDir string) (*Pool, error) {
	return &Pool{workDir: workDir, size: size, queue: newQueue(size)}, sandbox.AdoptOrphans()
}

// Warm starts all the workers now. No request may be running.
func (pool *Pool) Warm() error {
	for len(pool.idle) < pool.size {
		p, err := start(pool.workDir)
		if err != nil {
			return err
		}
		pool.give(p)
	}
	return nil
}

// Close ends the workers. No request may be running.
func (pool *Pool) Close() {
	pool.recovering.Wait()
	for _, p := range pool.idle {
		p.close()
	}
}

// Load returns how many requests have a worker, and how many wait for one.
func (pool *Pool) Load() (busy, waiting int) { return pool.queue.load() }

// Replaced returns how many workers were replaced after a crash or deadline.
func (pool *Pool) Replaced() int64 { return pool.replaced.Load() }

// Render is render.Run in a worker.
func (pool *Pool) Render(ctx context.Context, req render.Request) (*render.Result, Trace, error) {
	began := time.Now()
	result, checked := render.Cached(req)
	req.CacheChecked = checked
	trace := Trace{Source: Hit, Lookup: time.Since(began)}
	if result != nil {
		return result, trace, nil
	}
	trace.Source = Shared
	result, err := pool.inflight.share(ctx, req, func() (*render.Result, error) {
		trace.Source = Miss
		r, err := pool.do(ctx, order{Request: req}, &trace.Render)
		if err == nil && r.Result.Reused {
			trace.Source = Hit
		}
		return r.Result, err
	})
	trace.Wait = time.Since(began) - trace.Lookup - trace.Render
	return result, trace, err
}

// Form is render.Form in a worker.
func (pool *Pool) Form(ctx context.Context, req render.Request) ([]settings.Field, error) {
	r, err := pool.do(ctx, order{Request: req, WantForm: true}, new(time.Duration))
	return r.Form, err
}

// Discover is render.Discover, in a worker if it runs a command.
func (pool *Pool) Discover(ctx context.Context, req render.Request) (bool, error) {
	if len(req.Plugin.Find) == 0 {
		return render.Discover(ctx, req)
	}
	r, err := pool.do(ctx, order{Request: req, WantMatch: true}, new(time.Duration))
	return r.Match, err
}

func (pool *Pool) do(ctx context.Context, task order, took *time.Duration) (reply, error) {
	leave, err := pool.queue.enter(ctx, task.Request.Env[generators.ProjectName])
	if err != nil {
		return reply{}, fmt.Errorf("waiting for a free worker (SLIPWAY_WORKERS adds more): %w", err)
	}
	p, err := pool.take()
	if err != nil {
		leave()
		return reply{}, err
	}
	began := time.Now()
	r, err := p.do(ctx, task)
	if p.unreached {
		// It died while idle, too recently for take to see. That is not this task's doing.
		pool.retire(p)
		p, err = start(pool.workDir)
		if err != nil {
			leave()
			return reply{}, err
		}
		r, err = p.do(ctx, task)
	}
	*took = time.Since(began)
	if p.usable() {
		pool.give(p)
		leave()
		return r, err
	}
	// The caller's error does not wait for the clean-up, but its place does.
	pool.recovering.Go(func() {
		defer leave()
		pool.retire(p)
		if next, err := start(pool.workDir); err == nil { // Otherwise take tries again, and reports it.
			pool.give(next)
		}
	})
	return r, err
}

func (pool *Pool) take() (*process, error) {
	for {
		pool.mu.Lock()
		last := len(pool.idle) - 1
		if last < 0 {
			pool.mu.Unlock()
			return start(pool.workDir)
		}
		p := pool.idle[last]
		pool.idle = pool.idle[:last]
		pool.mu.Unlock()
		if p.usable() {
			return p, nil
		}
		pool.retire(p)
	}
}

func (pool *Pool) give(p *process) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.idle = append(pool.idle, p)
}

func (pool *Pool) retire(p *process) {
	p.close()
	pool.replaced.Add(1)
}
