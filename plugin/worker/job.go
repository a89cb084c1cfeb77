package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/render"
)

// maxRestarts bounds how often a render is set aside. After that it waits in its worker's place.
const maxRestarts = 3

// errPreempted ends an attempt that must give the spare slot to another project.
var errPreempted = errors.New("the render was preempted")

// job takes one task through the pool.
//
// It holds a CPU slot while it renders, and exchanges that for a download slot while
// it waits for the network. If no download slot is free, its render is set aside: the
// worker goes to others, and the render starts over once the job has such a slot.
type job struct {
	pool    *Pool
	project string
	claim   claim
	trace   Trace
	// later, if set, is left to do once the result has been handed over.
	later func()
	// policy digests the project's policy, as it was before the render read it.
	policy func() cache.Key
	// repeated is the request's render.Request.Repeated.
	repeated func() bool

	leave    func()
	share    *share
	restarts int
	// aside is set if the render must start over, after a wait for wanted.
	aside  bool
	wanted string
	spare  spareUse

	// These are also read by the job's callers.
	started, late, fetched atomic.Bool
	mu                     sync.Mutex
	step, waitingFor       string
}

func (pool *Pool) newJob(req render.Request) *job {
	project, rules := req.Env[generators.ProjectName], req.Policy
	return &job{
		pool: pool, project: project, claim: claim{room: pool.room}, step: req.Path,
		policy:   sync.OnceValue(func() cache.Key { return policy.Digest(rules, project) }),
		repeated: func() bool { return false },
	}
}

// doing says where the job is, for an error.
func (j *job) doing() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.waitingFor == "" {
		return j.step
	}
	return j.step + ": waiting for " + j.waitingFor
}

func (j *job) await(what string) (done func()) {
	set := func(what string) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.waitingFor = what
	}
	set(what)
	return func() { set("") }
}

// render answers from the caches, or else from a worker.
func (j *job) render(ctx context.Context, req render.Request) (*render.Result, error) {
	began := time.Now()
	j.repeated = render.Repeated(req, j.pool.Redis, j.pool.background.Go)
	req.Repeated = j.repeated
	result, checked := render.Cached(req, render.Stores{
		Redis: j.pool.Redis, Admit: func(size int64) bool { return j.reserve(ctx, size) }, Later: func(work func()) { j.later = work },
	})
	j.trace = Trace{Source: Hit, Lookup: time.Since(began)}
	if result != nil {
		return result, nil
	}
	j.claim.release()
	req.CacheChecked = checked
	j.policy()
	r, err := j.do(ctx, order{Request: req})
	if err == nil && r.Spilled != nil {
		r.Result, err = j.readSpilled(ctx, r.Spilled)
	}
	if err != nil || !r.Result.Reused {
		j.trace.Source = Miss
	}
	j.trace.Wait = time.Since(began) - j.trace.Lookup - j.trace.Render
	return r.Result, err
}

const replyMemory = "room for the reply (SLIPWAY_REPLY_MEMORY adds more)"

func (j *job) reserve(ctx context.Context, size int64) bool {
	defer j.await(replyMemory)()
	return j.claim.take(ctx, size)
}

// readSpilled waits for reply memory. The job holds no worker meanwhile.
func (j *job) readSpilled(ctx context.Context, result *spilled) (*render.Result, error) {
	defer result.file.Close()
	if !j.reserve(ctx, result.Size) {
		return nil, fmt.Errorf("waiting for %s: %w", replyMemory, context.Cause(ctx))
	}
	return result.read()
}

func (j *job) do(ctx context.Context, task order) (reply, error) {
	observe := task.Request.Observe
	task.Request.Observe = func(e render.Event) {
		j.mu.Lock()
		j.step = cmp.Or(e.Step, j.step)
		j.mu.Unlock()
		if observe != nil {
			observe(e)
		}
	}
	for {
		j.aside = false
		r, err := j.attempt(ctx, task)
		j.dropShare()
		if errors.Is(err, errPreempted) {
			j.spare.wasPreempted = true
			continue
		}
		if !j.aside {
			return r, err
		}
		j.restarts++
		j.await(j.wanted)
		j.share, err = j.pool.shares.await(ctx, j.wanted, j.project)
		if err != nil {
			return reply{}, fmt.Errorf("%s: %w", j.doing(), err)
		}
	}
}

func (j *job) enter(ctx context.Context, r rank) (err error) {
	if j.late.Load() {
		r = late
	}
	done := j.await("a free worker (SLIPWAY_WORKERS adds more)")
	defer done()
	j.leave, err = j.pool.queue.enter(ctx, j.project, r, j.spare)
	if err != nil {
		j.leave = func() {}
		return fmt.Errorf("%s: %w", j.doing(), err)
	}
	return nil
}

func (j *job) dropShare() {
	if j.share != nil {
		j.pool.shares.release(j.share)
		j.share = nil
	}
}

func (j *job) attempt(ctx context.Context, task order) (reply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if j.pool.SpareWorker {
		j.spare.preempt = func() { stop(errPreempted) }
	}
	if err := j.enter(ctx, fresh); err != nil {
		return reply{}, err
	}
	j.started.Store(true)
	defer j.started.Store(false)
	for isRetry := false; ; isRetry = true {
		p, err := j.pool.take()
		if err != nil {
			j.leave()
			return reply{}, err
		}
		began := time.Now()
		r, err := p.do(ctx, task, j.consent)
		j.trace.Render += time.Since(began)
		if p.unreached && !isRetry {
			// It died while idle, too recently for take to see. That is not this task's doing.
			j.pool.retire(p)
			continue
		}
		j.pool.takeBack(p, j.leave)
		if err != nil && context.Cause(ctx) == errPreempted {
			j.claim.release()
			return reply{}, errPreempted
		}
		return r, err
	}
}

func (j *job) consent(ctx context.Context, q question) bool {
	switch {
	case q.Wait:
		return j.beginWait(q.Host)
	case q.Resume && j.share != nil:
		defer j.dropShare()
		return j.enter(ctx, resumed) == nil
	case q.Resume:
		j.await("")
		return true
	case q.Repeated:
		return j.repeated()
	}
	return j.claim.tryTake(q.Reply)
}

func (j *job) beginWait(host string) bool {
	j.fetched.Store(true)
	if j.share == nil || j.share.host != host {
		j.dropShare()
		j.share = j.pool.shares.try(host, j.project)
	}
	j.await(host)
	switch {
	case j.share != nil:
		j.leave()
		j.leave = func() {}
	case j.restarts < maxRestarts:
		j.aside, j.wanted = true, host
	}
	return !j.aside
}
