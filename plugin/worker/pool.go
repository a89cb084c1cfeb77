package worker

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/sandbox"
)

// Pool keeps workers warm between tasks. It starts another worker whenever none is
// idle, so its caller must limit how many tasks run at once.
type Pool struct {
	size     int
	workDir  string
	replaced atomic.Int64
	cleanUps sync.WaitGroup

	mu sync.Mutex
	// idle is a stack, so that a quiet server keeps one worker's caches warm.
	idle []*process
}

// NewPool returns a pool that keeps up to size idle workers. Their scratch space is under workDir.
func NewPool(size int, workDir string) (*Pool, error) {
	return &Pool{size: size, workDir: workDir}, sandbox.AdoptOrphans()
}

// Warm starts all the workers now. No task may be running.
func (pool *Pool) Warm() error {
	for range pool.size {
		p, err := start(pool.workDir)
		if err != nil {
			return err
		}
		pool.put(p)
	}
	return nil
}

// Close ends the workers. No task may be running.
func (pool *Pool) Close() {
	pool.cleanUps.Wait()
	for _, p := range pool.idle {
		p.close()
	}
}

// Replaced counts the workers that have been lost to a crash or a deadline.
func (pool *Pool) Replaced() int64 { return pool.replaced.Load() }

// Do runs a task in a worker, under the policy's limits on time and memory.
func (pool *Pool) Do(ctx context.Context, task Task, supervisor Supervisor) (Outcome, error) {
	for isRetry := false; ; isRetry = true {
		p, err := pool.take()
		if err != nil {
			supervisor.WorkerFreed()
			return Outcome{}, err
		}
		outcome, err := p.do(ctx, task, supervisor)
		if p.state == diedIdle && !isRetry {
			pool.retire(p)
			continue
		}
		pool.putOrReplace(p, supervisor.WorkerFreed)
		return outcome, err
	}
}

func (pool *Pool) take() (*process, error) {
	for {
		p := pool.popIdle()
		if p == nil {
			return start(pool.workDir)
		}
		if p.usable() {
			return p, nil
		}
		pool.retire(p)
	}
}

func (pool *Pool) popIdle() *process {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	last := len(pool.idle) - 1
	if last < 0 {
		return nil
	}
	p := pool.idle[last]
	pool.idle = pool.idle[:last]
	return p
}

// putOrReplace makes a worker idle again, or replaces it, and then calls freed.
func (pool *Pool) putOrReplace(p *process, freed func()) {
	if p.usable() {
		pool.put(p)
		freed()
		return
	}
	// The task's error is returned at once. Only the next task has to wait for the clean-up.
	pool.cleanUps.Go(func() {
		defer freed()
		pool.retire(p)
		if next, err := start(pool.workDir); err == nil { // Otherwise take tries again, and reports the error.
			pool.put(next)
		}
	})
}

// put keeps a worker for the next task, or ends the worker if the pool is full.
func (pool *Pool) put(p *process) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if len(pool.idle) < pool.size {
		pool.idle = append(pool.idle, p)
	} else {
		pool.cleanUps.Go(p.close)
	}
}

func (pool *Pool) retire(p *process) {
	p.close()
	pool.replaced.Add(1)
}
