// Package schedule decides when each of many requests may use a worker. It has four limits:
//
//   - CPU slots (cpu_slots.go) bound the workers that compute, and are fair between projects.
//   - Download slots (download_slots.go) bound the workers that wait for the network.
//   - The reply budget (reply_budget.go) bounds the memory of large results.
//   - Options.MaxBackground bounds the renders that continue after their deadline (shared_renders.go).
//
// A job (job.go) takes one request through the first three. Identical requests share one job.
package schedule

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/plugin/worker"
)

// Workers runs tasks, as a worker.Pool does.
type Workers interface {
	Do(ctx context.Context, task worker.Task, supervisor worker.Supervisor) (worker.Outcome, error)
}

// Options say how a Scheduler works.
type Options struct {
	// CPUSlots is how many renders use the CPU at once.
	CPUSlots int
	// SpareSlot adds a CPU slot for a project that other projects' long renders would hold up.
	SpareSlot bool
	// ReplyMemory bounds the bytes of the large results in this process. Zero means no bound.
	ReplyMemory int64
	// MaxBackground is how many renders may continue after their deadline.
	MaxBackground int
	// BackgroundDone is told how each of those renders ended.
	BackgroundDone func(req render.Request, took time.Duration, err error)
	// Redis, if set, is the cache that all replicas use.
	Redis *cache.Redis
}

// Scheduler answers requests from the caches or from workers. It is safe for concurrent use.
type Scheduler struct {
	options   Options
	workers   Workers
	cpu       *cpuSlots
	downloads *downloadSlots
	replies   *replyBudget
	shared    *sharedRenders
	published render.Published

	// lifetime is the context of the work that no request waits for, and detached counts that work.
	lifetime context.Context
	shutDown context.CancelFunc
	detached sync.WaitGroup
}

// New returns a Scheduler. Close it before the workers.
func New(workers Workers, options Options) *Scheduler {
	s := &Scheduler{
		options:   options,
		workers:   workers,
		cpu:       newCPUSlots(options.CPUSlots),
		downloads: newDownloadSlots(options.CPUSlots),
		replies:   newReplyBudget(options.ReplyMemory),
	}
	s.shared = newSharedRenders(options.MaxBackground, s.keepSlotForNewRequests)
	s.lifetime, s.shutDown = context.WithCancel(context.Background())
	return s
}

// keepSlotForNewRequests adds CPU slots while background renders would otherwise hold
// all of them. It is called whenever the number of background renders changes.
func (s *Scheduler) keepSlotForNewRequests(backgroundBefore, backgroundNow int) {
	extraSlots := func(background int) int { return max(0, background+1-s.options.CPUSlots) }
	s.cpu.resize(extraSlots(backgroundNow) - extraSlots(backgroundBefore))
}

// Close stops the background work, and waits for it to end. No request may be running.
func (s *Scheduler) Close() {
	s.shutDown()
	s.detached.Wait()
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

// Load is what a Scheduler is doing.
type Load struct {
	// Busy requests hold a CPU slot, and Queued requests wait for a CPU slot.
	Busy, Queued int
	// Downloading requests hold a download slot, or wait for a download slot.
	Downloading int
	// Background counts the renders that are past their deadline.
	Background int
	// ReplyBytes is the part of the reply budget that is in use.
	ReplyBytes int64
}

// Load returns the present figures.
func (s *Scheduler) Load() Load {
	load := Load{Downloading: s.downloads.load(), Background: s.shared.backgroundCount(), ReplyBytes: s.replies.used.Load()}
	load.Busy, load.Queued = s.cpu.load()
	return load
}

// Render returns a request's result, and how long the request waited for its turn.
// Unlike Answer, it shares no render, and stops when ctx ends.
func (s *Scheduler) Render(ctx context.Context, req render.Request) (_ *render.Result, waited time.Duration, err error) {
	req.Host.Arrived = cmp.Or(req.Host.Arrived, time.Now())
	j := s.newJob(req)
	defer j.reply.release()
	result, err := j.render(ctx, req)
	return result, j.trace.Wait, err
}

// Form is render.Form in a worker.
func (s *Scheduler) Form(ctx context.Context, req render.Request) ([]settings.Field, error) {
	outcome, err := s.newJob(req).run(ctx, worker.Task{Kind: worker.Form, Request: req})
	return outcome.Form, err
}

// Discover is render.Discover, in a worker if the plugin's rule is a command.
func (s *Scheduler) Discover(ctx context.Context, req render.Request) (bool, error) {
	if len(req.App.Plugin.Find) == 0 {
		return render.Discover(ctx, req)
	}
	outcome, err := s.newJob(req).run(ctx, worker.Task{Kind: worker.Discover, Request: req})
	return outcome.Match, err
}
