package worker

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Options say how a Pool works.
type Options struct {
	// Workers is how many renders use the CPU at once.
	Workers int
	// SpareWorker adds a worker for a project that other projects' long renders would hold up.
	SpareWorker bool
	WorkDir     string
	// ReplyMemory bounds the bytes of the results in flight. Zero is no bound.
	ReplyMemory int64
	// Background is how many renders may go on after their deadline.
	Background int
	// Finished is told how each of those ended.
	Finished func(req render.Request, took time.Duration, err error)
	// Redis, if set, is the cache that all replicas share.
	Redis *cache.Redis
}

// Pool renders in warm workers, one request at a time each.
type Pool struct {
	Options
	queue    *queue
	shares   *shares
	room     *room
	calls    calls
	shared   shared
	replaced atomic.Int64

	// life ends the work that no request waits for, and background counts it.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu sync.Mutex
	// idle is a stack, so that a quiet server keeps one worker's caches warm.
	idle []*process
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
func NewPool(o Options) (*Pool, error) {
	pool := &Pool{Options: o, queue: newQueue(o.Workers), shares: newShares(o.Workers), room: newRoom(o.ReplyMemory)}
	pool.life, pool.end = context.WithCancel(context.Background())
	return pool, sandbox.AdoptOrphans()
}

// Warm starts all the workers now. No request may be running.
func (pool *Pool) Warm() error {
	for range pool.Workers {
		p, err := start(pool.WorkDir)
		if err != nil {
			return err
		}
		pool.give(p)
	}
	return nil
}

// Close ends the workers, and what they do in the background. No request may be running.
func (pool *Pool) Close() {
	pool.end()
	pool.background.Wait()
	for _, p := range pool.idle {
		p.close()
	}
}

// Load is what a Pool is doing.
type Load struct {
	// Busy requests have a worker, Queued ones wait for one, and Downloading ones for a host.
	Busy, Queued, Downloading int
	// Background counts the renders that are past their deadline.
	Background int
	ReplyBytes int64
	// Replaced counts the workers that were lost to a crash or deadline so far.
	Replaced int64
}

// Load returns the present figures.
func (pool *Pool) Load() Load {
	l := Load{Downloading: pool.shares.load(), Background: pool.calls.lateCount(), ReplyBytes: pool.room.held.Load(), Replaced: pool.replaced.Load()}
	l.Busy, l.Queued = pool.queue.load()
	return l
}

// Render is render.Run in a worker.
func (pool *Pool) Render(ctx context.Context, req render.Request) (*render.Result, Trace, error) {
	req.Arrived = cmp.Or(req.Arrived, time.Now())
	j := pool.newJob(req)
	defer j.claim.release()
	result, err := j.render(ctx, req)
	return result, j.trace, err
}

// Form is render.Form in a worker.
func (pool *Pool) Form(ctx context.Context, req render.Request) ([]settings.Field, error) {
	r, err := pool.newJob(req).do(ctx, order{Request: req, WantForm: true})
	return r.Form, err
}

// Discover is render.Discover, in a worker if it runs a command.
func (pool *Pool) Discover(ctx context.Context, req render.Request) (bool, error) {
	if len(req.Plugin.Find) == 0 {
		return render.Discover(ctx, req)
	}
	r, err := pool.newJob(req).do(ctx, order{Request: req, WantMatch: true})
	return r.Match, err
}

func (pool *Pool) take() (*process, error) {
	for {
		pool.mu.Lock()
		last := len(pool.idle) - 1
		if last < 0 {
			pool.mu.Unlock()
			return start(pool.WorkDir)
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

// takeBack makes a worker idle again, or replaces it, and then calls leave.
func (pool *Pool) takeBack(p *process, leave func()) {
	if p.usable() {
		pool.give(p)
		leave()
		return
	}
	// The caller's error does not wait for the clean-up, but its place does.
	pool.background.Go(func() {
		defer leave()
		pool.retire(p)
		if next, err := start(pool.WorkDir); err == nil { // Otherwise take tries again, and reports it.
			pool.give(next)
		}
	})
}

// give ends a worker that was started only while others waited for the network.
func (pool *Pool) give(p *process) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if len(pool.idle) < pool.Workers {
		pool.idle = append(pool.idle, p)
	} else {
		pool.background.Go(p.close)
	}
}

func (pool *Pool) retire(p *process) {
	p.close()
	pool.replaced.Add(1)
}
