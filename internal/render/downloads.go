package render

import (
	"cmp"
	"context"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
)

// OpenRemote returns a way to download outside a render, with the request's permissions and
// download cache. It may also fetch the file:// URLs in localRepositories. Call done after use.
func OpenRemote(req Request, localRepositories []string) (_ *generators.Remote, done func(), err error) {
	w, err := open(req)
	if err != nil {
		return nil, nil, err
	}
	w.localRepositories = localRepositories
	return w.remote, w.close, nil
}

// Get implements fetch.Getter.
func (w *workspace) Get(ctx context.Context, ref fetch.Ref) (fetch.Download, error) {
	if err := w.admitDownload(ref); err != nil {
		return fetch.Download{}, err
	}
	w.fetched.Store(true)
	fetcher, err := w.fetcher()
	if err != nil {
		return fetch.Download{}, err
	}
	return fetcher.Get(ctx, ref)
}

func (w *workspace) makeFetcher() (f *fetch.Fetcher, err error) {
	rules, host := w.req.App.Policy, w.req.Host
	f = &fetch.Fetcher{
		Offline:           w.req.App.Offline,
		LocalRepositories: w.localRepositories,
		TempDir:           w.tempDir,
		MaxDownload:       rules.Limits.Download,
		CheckInterval:     rules.VersionCheckInterval,
		IdleTimeout:       rules.DownloadIdleTimeout,
		Arrived:           host.Arrived,
		Deadline:          host.Deadline,
		Afresh:            w.remote.Afresh.Load,
		Recheck:           host.Repeated != nil && host.Repeated(),
		Wait:              w.beforeDownload,
		Tokens:            host.Tokens,
		Progress:          func(text string) { host.Observe(Event{Progress: cmp.Or(text, " ")}) },
		Warn:              func(text string) { host.Observe(Event{Trouble: text}) },
	}
	f.Access, err = w.project.Access(w.req.App.Env)
	if err != nil {
		return nil, err
	}
	w.onClose(f.Close)
	f.Store, err = Downloads(rules)
	if err == nil {
		return f, nil
	}
	w.noteCacheProblem(err)
	dir, err := w.tempDir()
	f.Store = cache.Disk{Dir: dir}
	return f, err
}

func (w *workspace) beforeDownload(host string) (done func(), err error) {
	if w.req.Host.BeforeDownload == nil {
		return func() {}, nil
	}
	done, err = w.req.Host.BeforeDownload(host)
	if err != nil {
		w.denial.Store(&err)
	}
	return done, err
}

// deniedDownload returns the error of Host.BeforeDownload, if there was one. A build may
// have gone on without its download, so nothing that was rendered since can be trusted.
func (w *workspace) deniedDownload() error {
	if err := w.denial.Load(); err != nil {
		return *err
	}
	return nil
}
