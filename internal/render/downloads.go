package render

import (
	"cmp"
	"context"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
)

// Get implements fetch.Getter.
func (w *Workspace) Get(ctx context.Context, ref fetch.Ref) (fetch.Download, error) {
	w.fetched.Store(true)
	fetcher, err := w.fetcher()
	if err != nil {
		return fetch.Download{}, err
	}
	return fetcher.Get(ctx, ref)
}

func (w *Workspace) makeFetcher() (f *fetch.Fetcher, err error) {
	p := w.req.Policy
	f = &fetch.Fetcher{
		Offline: w.req.Offline, TempDir: w.tempDir, MaxDownload: p.Limits.Download, CheckInterval: p.VersionCheckInterval,
		IdleTimeout: p.DownloadIdleTimeout, Arrived: w.req.Arrived, Deadline: w.req.Deadline, Afresh: w.Remote.Afresh.Load, Wait: w.wait,
		Progress: func(text string) { w.req.Observe(Event{Progress: cmp.Or(text, " ")}) },
		Warn:     func(text string) { w.req.Observe(Event{Trouble: text}) },
	}
	f.LocalRepositories = w.req.LocalRepositories
	f.Recheck = w.req.Repeated != nil && w.req.Repeated()
	f.Access, err = w.project.Access(w.req.Env)
	if err != nil {
		return nil, err
	}
	w.onClose(f.Close)
	f.Store, err = Downloads(p)
	if err == nil {
		return f, nil
	}
	w.noteCacheProblem(err)
	dir, err := w.tempDir()
	f.Store = cache.Disk{Dir: dir}
	return f, err
}

func (w *Workspace) wait(host string) (done func(), err error) {
	if w.req.Wait == nil {
		return func() {}, nil
	}
	done, err = w.req.Wait(host)
	if err != nil {
		w.refusal.Store(&err)
	}
	return done, err
}

// refused returns Wait's error. A build may have gone on without its download,
// so nothing that was made since can be trusted.
func (w *Workspace) refused() error {
	if err := w.refusal.Load(); err != nil {
		return *err
	}
	return nil
}
