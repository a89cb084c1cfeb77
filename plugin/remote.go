package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/plugin/cache"
)

func (j *job) project() string { return j.vars[generators.ProjectName] }

// Get implements fetch.Getter.
func (j *job) Get(ctx context.Context, ref fetch.Ref) (fetch.Download, error) {
	j.fetched.Store(true)
	fetcher, err := j.fetcher()
	if err != nil {
		return fetch.Download{}, err
	}
	return fetcher.Get(ctx, ref)
}

// unmoved resolves branches and ranges again. If one has moved, the render
// that follows finds the new download waiting.
func (j *job) unmoved(ctx context.Context, moving []fetch.Resolution) bool {
	_, err := generators.Collect(moving, func(was fetch.Resolution) ([]struct{}, error) {
		now, err := j.remote.Get(ctx, was.Ref)
		if err == nil && now.Resolved != was.Resolved {
			err = errors.New("it has moved")
		}
		return nil, err
	})
	return err == nil
}

const downloadsDir = "downloads"

// knownUnmoved is unmoved without a connection: it holds for versions and tags
// that were checked a short while ago.
func (j *job) knownUnmoved(moving []fetch.Resolution) bool {
	access, accessErr := j.access()
	parent, dirErr := cache.Private(cmp.Or(j.Policy.CacheDir, os.TempDir()))
	f := fetch.Fetcher{Access: access, Offline: j.Offline, CheckInterval: j.Policy.VersionCheckInterval}
	f.Store.Dir = filepath.Join(parent, downloadsDir)
	return accessErr == nil && dirErr == nil && f.Unmoved(moving)
}

func (j *job) access() (fetch.Access, error) {
	rules, err := j.rules()
	if err != nil {
		return fetch.Access{}, err
	}
	own := rules.project(j.project())
	access := fetch.Access{Project: j.project(), Enforced: j.Policy.Enforced, Hosts: own.Hosts, Operator: fetch.Operator{Env: os.Environ()}}
	if j.Policy.Enforced {
		access.App = fetch.NewAppLogin(j.vars[generators.RepoURL], j.Env)
	}
	names, err := rules.files(own.Credentials)
	for _, name := range names {
		credentials, err := fetch.ReadCredentials(name)
		if err != nil {
			return access, fmt.Errorf("SLIPWAY_POLICY: %w", err)
		}
		for _, c := range credentials {
			// Argo CD's own Secrets may say which project they are for.
			if c.Project == "" || c.Project == j.project() {
				access.Credentials = append(access.Credentials, c)
			}
		}
	}
	return access, err
}

func (j *job) makeFetcher() (*fetch.Fetcher, error) {
	access, accessErr := j.access()
	tempDir, dirErr := j.tempDir()
	if err := errors.Join(accessErr, dirErr); err != nil {
		return nil, err
	}
	f := &fetch.Fetcher{Access: access, Offline: j.Offline, TempDir: tempDir, CheckInterval: j.Policy.VersionCheckInterval}
	if j.NoCache {
		f.CheckedSince = time.Now()
	}
	f.Store = fetch.Store{Size: j.Policy.DownloadCacheSize, MaxDownload: j.Policy.Limits.Download}
	parent, err := cache.Private(cmp.Or(j.Policy.CacheDir, os.TempDir()))
	if err != nil {
		j.noteCacheFault(err)
		parent = tempDir
	}
	f.Store.Dir = filepath.Join(parent, downloadsDir)
	if err := os.MkdirAll(f.Store.Dir, 0o700); err != nil {
		return nil, err
	}
	if j.Observe != nil {
		f.Progress = func(text string) { j.Observe(Event{Progress: cmp.Or(text, " ")}) }
		f.Warn = func(text string) { j.Observe(Event{Trouble: text}) }
	}
	j.later(f.Close)
	return f, nil
}

func (j *job) ageKeys() (keys []string, err error) {
	rules, err := j.rules()
	if err != nil {
		return nil, err
	}
	names, err := rules.files(rules.project(j.project()).AgeKeys)
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("SLIPWAY_POLICY: %w", err)
		}
		keys = append(keys, string(data))
	}
	return keys, err
}

// NewRemote returns the way to remote sources that a render of req would have,
// and a function to call after use.
func NewRemote(req Request) (*generators.Remote, func(), error) {
	j, err := newJob(req)
	if err != nil {
		return nil, nil, err
	}
	return j.remote, j.close, nil
}
