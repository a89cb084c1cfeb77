package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slipway/slipway/plugin/worker"
)

// maxRestarts bounds how often a job gives up its worker for lack of a download slot.
// After that, the job keeps its CPU slot while it waits for the network.
const maxRestarts = 3

// errPreempted ends an attempt that must give the spare CPU slot to another project.
var errPreempted = errors.New("the render was preempted")

// downloadDenied ends an attempt for which no download slot was free.
type downloadDenied struct{ host string }

func (e downloadDenied) Error() string { return "no download slot is free for " + e.host }

// attempt is one try of a job in a worker. It implements worker.Supervisor.
type attempt struct {
	job *job
	// preempt ends the attempt. It is nil if the scheduler has no spare slot.
	preempt func()
	// cpu is the attempt's CPU slot, or nil during a download.
	cpu *cpuSlot
	// denial is the downloadDenied error, once a download has been denied.
	denial error
}

func (j *job) attempt(ctx context.Context, task worker.Task) (worker.Outcome, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a := &attempt{job: j}
	if j.scheduler.options.SpareSlot {
		a.preempt = func() { stop(errPreempted) }
	}
	if err := a.acquireCPU(ctx, newRequest); err != nil {
		return worker.Outcome{}, err
	}
	j.hasWorker.Store(true)
	defer j.hasWorker.Store(false)

	began := time.Now()
	outcome, err := j.scheduler.workers.Do(ctx, task, a)
	j.trace.Render += time.Since(began)
	switch {
	case err != nil && context.Cause(ctx) == errPreempted:
		return worker.Outcome{}, errPreempted
	case a.denial != nil:
		return worker.Outcome{}, a.denial
	}
	return outcome, err
}

func (a *attempt) acquireCPU(ctx context.Context, p priority) (err error) {
	j := a.job
	if j.inBackground.Load() {
		p = background
	}
	j.setWaitingFor(freeWorker)
	defer j.setWaitingFor("")
	a.cpu, err = j.scheduler.cpu.acquire(ctx, cpuRequest{project: j.project, priority: p, preempt: a.preempt, wasPreempted: j.wasPreempted})
	if err != nil {
		return fmt.Errorf("%s: %w", j.status(), err)
	}
	return nil
}

func (a *attempt) releaseCPU() {
	if a.cpu != nil {
		a.job.scheduler.cpu.release(a.cpu)
		a.cpu = nil
	}
}

func (a *attempt) BeginDownload(host string) bool {
	j := a.job
	j.usedNetwork.Store(true)
	if j.download == nil || j.download.host != host {
		j.releaseDownloadSlot()
		j.download = j.scheduler.downloads.tryAcquire(host, j.project)
	}
	j.setWaitingFor(host)
	switch {
	case j.download != nil:
		a.releaseCPU()
	case j.restarts < maxRestarts:
		a.denial = downloadDenied{host}
	}
	return a.denial == nil
}

func (a *attempt) EndDownload(ctx context.Context) {
	if a.job.download == nil {
		a.job.setWaitingFor("") // The job kept its CPU slot.
		return
	}
	// The download slot is held until then, because the worker is still a process that uses memory.
	defer a.job.releaseDownloadSlot()
	_ = a.acquireCPU(ctx, resumed) // It fails only if ctx has ended, and that stops the worker too.
}

func (a *attempt) ReserveReply(size int64) bool { return a.job.reply.tryReserve(size) }

func (a *attempt) WorkerFreed() { a.releaseCPU() }
