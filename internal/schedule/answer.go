package schedule

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// ErrDeadline marks the cause of a context whose caller will try again.
var ErrDeadline = errors.New("the deadline has passed")

// Upload is the repository that came with a request.
type Upload struct {
	// Digest is equal for uploads with the same names and contents. It is zero if they cannot be read.
	Digest func() repo.Digest
	// Hold keeps the files until Release, even if the request ends sooner.
	Hold, Release func()
}

// Answer is a result that identical requests share.
type Answer struct {
	Result *render.Result
	// Done frees the result's part of the reply budget. Each request must call it once its reply has left this process.
	Done   func()
	shared *sharedRender
}

// Encoded returns the encoded result. It calls encode only once for all the requests that share the result.
func (a Answer) Encoded(encode func(*render.Result) []byte) []byte {
	r := a.shared
	r.encodeOnce.Do(func() { r.encoded = encode(r.result) })
	return r.encoded
}

// Answer is Render for a server. Identical requests share one render. If ctx ends with
// ErrDeadline, the render may continue in the background, for the caller's next try.
func (s *Scheduler) Answer(ctx context.Context, req render.Request, files Upload) (Answer, Trace, error) {
	began := time.Now()
	renderCtx, cancel := context.WithCancelCause(s.lifetime)
	own := &sharedRender{
		key: req.Identity(), app: req.AppName(), filesDigest: files.Digest,
		job: s.newJob(req), cancel: cancel, done: make(chan struct{}),
	}
	r := s.shared.join(own)
	if r == own {
		files.Hold()
		s.detached.Go(func() {
			defer files.Release()
			s.runShared(renderCtx, r, req)
		})
	} else {
		cancel(nil)
	}

	select {
	case <-r.done:
	case <-ctx.Done():
		return Answer{}, Trace{Source: Miss, Wait: time.Since(began)}, s.giveUp(r, context.Cause(ctx))
	}
	trace := r.job.trace
	if r != own {
		trace = Trace{Source: trace.Source, Wait: time.Since(began)}
		if trace.Source == Miss {
			trace.Source = Shared
		}
	}
	if r.err != nil {
		s.shared.leave(r)
		return Answer{}, trace, r.err
	}
	return Answer{Result: r.result, Done: sync.OnceFunc(func() { s.shared.leave(r) }), shared: r}, trace, nil
}

func (s *Scheduler) runShared(ctx context.Context, r *sharedRender, req render.Request) {
	defer r.cancel(nil)
	r.result, r.err = r.job.render(ctx, req)
	if r.job.inBackground.Load() {
		r.filesDigest() // The retry needs the digest, and may come after the files are gone.
	}
	if r.job.afterReply != nil {
		s.shared.retain(r) // The result keeps its part of the reply budget until that work is done.
		defer s.shared.leave(r)
		defer r.job.afterReply()
	}
	if wasBackground := s.shared.finish(r); wasBackground {
		s.options.BackgroundDone(req, time.Since(req.Host.Arrived), r.err)
	}
}

// giveUp returns the error for a request that cannot wait any longer.
func (s *Scheduler) giveUp(r *sharedRender, cause error) error {
	defer s.shared.leave(r)
	err := fmt.Errorf("%s: %w", r.job.status(), cause)
	switch {
	case !errors.Is(cause, ErrDeadline):
		return err
	case s.shared.moveToBackground(r):
		return fmt.Errorf("%w. The render goes on, and Argo CD's next try will get its result", err)
	case r.job.hasWorker.Load():
		return fmt.Errorf("%w. The render was stopped, as SLIPWAY_BACKGROUND_RENDERS lets only %d go on", err, s.options.MaxBackground)
	}
	return err
}

// Forget drops the background results that wait for an app's retry. With "", it drops those of every app.
func (s *Scheduler) Forget(app string) {
	s.shared.dropKept(func(r *sharedRender) bool { return app == "" || r.app == app })
}
