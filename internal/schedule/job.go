package schedule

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
	"github.com/slipway/slipway/plugin/worker"
)

// What a job can wait for, as its error says.
const (
	freeWorker  = "a free worker (SLIPWAY_WORKERS adds more)"
	replyMemory = "room for the reply (SLIPWAY_REPLY_MEMORY adds more)"
)

// job takes one request through the scheduler.
//
// A job holds a CPU slot while it renders, and exchanges it for a download slot while it
// waits for the network. If no download slot is free, the job gives up its worker, waits
// for a download slot, and restarts its render. Each try in a worker is an attempt.
type job struct {
	scheduler *Scheduler
	project   string
	trace     Trace
	// reply is the result's part of the reply budget.
	reply reservation
	// afterReply, if set, is work to do once the result has been handed over.
	afterReply func()
	// policyDigest identifies the project's policy, as it was before the render read it.
	policyDigest func() cache.Key

	// download is the job's download slot, or nil. It may be held before an attempt starts.
	download     *downloadSlot
	restarts     int
	wasPreempted bool

	// The requests that wait for the job also read the remaining fields.
	hasWorker, inBackground, usedNetwork atomic.Bool

	mu               sync.Mutex
	step, waitingFor string
	// restartedFor is the host whose download slot the job has waited for, until the job reaches that download again.
	restartedFor string
}

func (s *Scheduler) newJob(req render.Request) *job {
	project, rules := req.App.Env[generators.ProjectName], req.App.Policy
	return &job{
		scheduler:    s,
		project:      project,
		reply:        reservation{budget: s.replies},
		policyDigest: sync.OnceValue(func() cache.Key { return policy.Digest(rules, project) }),
		step:         req.App.Path,
	}
}

// status says what the job is doing, for an error message.
func (j *job) status() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	status := j.step
	if j.restartedFor != "" {
		status += ": restarted after waiting for " + j.restartedFor
	}
	if j.waitingFor != "" {
		status += ": waiting for " + j.waitingFor
	}
	return status
}

// setWaitingFor takes "" when the wait is over.
func (j *job) setWaitingFor(what string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waitingFor = what
	if what == j.restartedFor {
		j.restartedFor = ""
	}
}

// markRestarted ends the wait for a download slot, but keeps the host in the status. The slot often
// comes from a request that has just reached its deadline, so this job's deadline is near too.
func (j *job) markRestarted(host string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waitingFor, j.restartedFor = "", host
}

// render answers from the caches, or else from a worker.
func (j *job) render(ctx context.Context, req render.Request) (*render.Result, error) {
	began, usedWorker := time.Now(), false
	result, err := j.caches(ctx).Render(ctx, req, func(ctx context.Context, req render.Request) (*render.Result, error) {
		j.trace.Lookup, usedWorker = time.Since(began), true
		return j.renderInWorker(ctx, req)
	})
	if usedWorker {
		j.trace.Wait = time.Since(began) - j.trace.Lookup - j.trace.Render
	} else {
		j.trace.Lookup = time.Since(began)
	}
	j.trace.Source = Miss
	if err == nil && result.Reused {
		j.trace.Source = Hit
	}
	return result, err
}

func (j *job) caches(ctx context.Context) render.Caches {
	s := j.scheduler
	return render.Caches{
		Redis:      s.options.Redis,
		Published:  &s.published,
		Admit:      func(size int64) bool { return j.waitForReplyMemory(ctx, size) },
		AfterReply: func(work func()) { j.afterReply = work },
		Background: func(write func(cache.Admit)) {
			s.detached.Go(func() {
				memory := reservation{budget: s.replies}
				defer memory.release()
				write(func(size int64) bool { return memory.reserve(s.lifetime, size) })
			})
		},
	}
}

func (j *job) renderInWorker(ctx context.Context, req render.Request) (*render.Result, error) {
	j.reply.release() // The look-up may have reserved memory for an entry that turned out to be stale.
	j.policyDigest()  // The digest must be taken before the render reads the policy.
	return j.result(ctx, worker.Task{Kind: worker.Render, Request: req})
}

// result runs a task that gives manifests.
func (j *job) result(ctx context.Context, task worker.Task) (*render.Result, error) {
	outcome, err := j.run(ctx, task)
	if err != nil || outcome.Spilled == nil {
		return outcome.Result, err
	}
	// The job holds no worker while it waits here.
	defer outcome.Spilled.Close()
	if !j.waitForReplyMemory(ctx, outcome.Spilled.Size) {
		return nil, fmt.Errorf("waiting for %s: %w", replyMemory, context.Cause(ctx))
	}
	return outcome.Spilled.Read()
}

func (j *job) waitForReplyMemory(ctx context.Context, size int64) bool {
	j.setWaitingFor(replyMemory)
	defer j.setWaitingFor("")
	return j.reply.reserve(ctx, size)
}

// run makes attempts at a task until one of them is neither preempted nor denied a download.
func (j *job) run(ctx context.Context, task worker.Task) (worker.Outcome, error) {
	task.Request.Host.Observe = j.trackSteps(task.Request.Host.Observe)
	for {
		outcome, err := j.attempt(ctx, task)
		j.releaseDownloadSlot()
		if errors.Is(err, errPreempted) {
			j.wasPreempted = true
			j.reply.release()
			continue
		}
		denied, mustRestart := errors.AsType[downloadDenied](err)
		if !mustRestart {
			return outcome, err
		}
		j.restarts++
		j.setWaitingFor(denied.host)
		j.download, err = j.scheduler.downloads.acquire(ctx, denied.host, j.project)
		if err != nil {
			return worker.Outcome{}, fmt.Errorf("%s: %w", j.status(), err)
		}
		j.markRestarted(denied.host)
	}
}

// trackSteps returns an observer that records the current step, and then calls next if that is set.
func (j *job) trackSteps(next func(render.Event)) func(render.Event) {
	return func(e render.Event) {
		j.mu.Lock()
		j.step = cmp.Or(e.Step, j.step)
		j.mu.Unlock()
		if next != nil {
			next(e)
		}
	}
}

func (j *job) releaseDownloadSlot() {
	if j.download != nil {
		j.scheduler.downloads.release(j.download)
		j.download = nil
	}
}
