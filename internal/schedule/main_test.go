package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin/worker"
)

// bench is a Scheduler whose workers only pretend, on the fake clock of testing/synctest.
//
// A request is named "PROJECT/APP". Its script lists what the worker does, such as
// "download charts 2s, compute 1s, reply 500000" or "compute 1s, fail".
type bench struct {
	t         *testing.T
	scheduler *Scheduler
	began     time.Time
	requests  sync.WaitGroup

	mu sync.Mutex
	// starts lists each attempt in a worker, as "NAME@TIME".
	starts []string
}

// withBench runs a test, and then checks that the scheduler holds nothing.
func withBench(t *testing.T, options Options, test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		options.BackgroundDone = func(render.Request, time.Duration, error) {}
		b := &bench{t: t, began: time.Now()}
		b.scheduler = New(b, options)
		test(b)
		b.requests.Wait()
		b.scheduler.Close()
		time.Sleep(keepTime + time.Second)
		if load := b.scheduler.Load(); load != (Load{}) || len(b.scheduler.shared.byKey) > 0 || b.scheduler.cpu.free != options.CPUSlots {
			t.Errorf("left over: %+v, %d shared renders, %d free CPU slots", load, len(b.scheduler.shared.byKey), b.scheduler.cpu.free)
		}
	})
}

// Do implements Workers.
func (b *bench) Do(ctx context.Context, task worker.Task, supervisor worker.Supervisor) (worker.Outcome, error) {
	defer supervisor.WorkerFreed()
	app := task.Request.App
	b.mu.Lock()
	b.starts = append(b.starts, fmt.Sprint(app.Path, "@", time.Since(b.began)))
	b.mu.Unlock()
	for step := range strings.SplitSeq(app.Params[0], ",") {
		if err := pretend(ctx, strings.Fields(step), supervisor); err != nil {
			return worker.Outcome{}, err
		}
	}
	return worker.Outcome{Result: &render.Result{}}, nil
}

func pretend(ctx context.Context, step []string, supervisor worker.Supervisor) error {
	switch step[0] {
	case "fail":
		return errors.New("it failed")
	case "reply":
		var size int64
		if _, err := fmt.Sscan(step[1], &size); err != nil || !supervisor.ReserveReply(size) {
			return errors.New("no reply memory")
		}
		return nil
	case "download":
		if !supervisor.BeginDownload(step[1]) {
			return errors.New("the download was denied")
		}
		defer supervisor.EndDownload(ctx)
	}
	duration, err := time.ParseDuration(step[len(step)-1])
	if err != nil {
		return err
	}
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// reply is how a request ended. Its fields are set once done is closed.
type reply struct {
	done   chan struct{}
	answer Answer
	trace  Trace
	err    error
	at     time.Duration
}

// send starts a request with no deadline, and lets it run until it blocks.
func (b *bench) send(name, script string) *reply { return b.sendWith(b.t.Context(), name, script, 1) }

// sendWithin is send for a client that gives up after a time, and will try again.
func (b *bench) sendWithin(deadline time.Duration, name, script string) *reply {
	ctx, cancel := context.WithTimeoutCause(b.t.Context(), deadline, ErrDeadline)
	b.t.Cleanup(cancel)
	return b.sendWith(ctx, name, script, 1)
}

// sendWith also takes the version of the request's files.
func (b *bench) sendWith(ctx context.Context, name, script string, version byte) *reply {
	project, app, _ := strings.Cut(name, "/")
	env := map[string]string{generators.ProjectName: project, generators.AppName: app}
	req := render.Request{App: render.App{Path: name, Env: env, Params: []string{script}}}
	files := Upload{Digest: func() repo.Digest { return repo.Digest{version} }, Hold: func() {}, Release: func() {}}
	r := &reply{done: make(chan struct{})}
	b.requests.Go(func() {
		defer close(r.done)
		r.answer, r.trace, r.err = b.scheduler.Answer(ctx, req, files)
		r.at = time.Since(b.began)
		if r.err == nil && !strings.Contains(script, "reply") {
			r.answer.Done()
		}
	})
	synctest.Wait()
	return r
}

// wantStarts waits for all requests, and checks when each attempt started. Attempts at one instant may be in any order.
func (b *bench) wantStarts(want ...string) {
	b.t.Helper()
	b.requests.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(slices.Sorted(slices.Values(b.starts)), slices.Sorted(slices.Values(want))) {
		b.t.Errorf("started %q, want %q", b.starts, want)
	}
}

// wantReply waits for a request, and checks when it ended, and its source or a part of its error.
func (b *bench) wantReply(r *reply, at time.Duration, want string) {
	b.t.Helper()
	<-r.done
	got := string(r.trace.Source)
	if r.err != nil {
		got = "error: " + r.err.Error()
	}
	if r.at != at || !strings.Contains(got, want) {
		b.t.Errorf("got %q at %s, want %q at %s", got, r.at, want, at)
	}
}
