package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/schedule"
)

func (s *service) newMirrors() *mirror.Store {
	return mirror.New(mirror.Options{
		Parent: s.config.Policy.CacheDir, Size: s.config.MirrorSize, Submodules: s.config.Submodules,
		Removed: func(url string, why mirror.Reason) {
			s.metrics.removals.WithLabelValues(string(why)).Inc()
			s.log.WithField("repository", fetch.Redact(url)).WithField("reason", why).Warn("removed a mirror")
		},
	})
}

// withFiles calls read once the call has its files: those of the archive, or those that a marker stands for.
// From a mirror, read may be called again.
func withFiles[T any](ctx context.Context, s *socket, c *call, read func() (T, error)) (result T, err error) {
	if c.archive.Marker == nil {
		c.setFiles(c.archive, schedule.Upload{Digest: c.archive.Digest, Hold: c.archive.Hold, Release: c.archive.Close})
		return read()
	}
	req, err := s.mirrorRequest(c)
	if err != nil {
		return result, err
	}
	c.request.App.SentPath = "" // The mirror has the whole repository.
	err = s.mirrors.Use(ctx, req, func(lease *mirror.Lease) error {
		files, head := lease.Files, c.archive.Marker.Head
		if fetch.IsCommitID(head) && head != files.Checkout.Commit {
			return fmt.Errorf("the request names the revision %.12s, but Argo CD has checked out %.12s", req.Revision, head)
		}
		c.setFiles(files, schedule.Upload{Digest: files.Digest, Hold: lease.Hold, Release: lease.Release})
		var err error
		result, err = read()
		return err
	})
	return result, s.explainLogin(c, err)
}

// explainLogin gives the advice that fits the request, if the Git server wanted a login.
func (s *socket) explainLogin(c *call, err error) error {
	switch {
	case !errors.Is(err, fetch.ErrWantsLogin):
		return err
	case c.method == "parameters":
		return errors.New("the mirror lacks this commit, and Argo CD sends no login with a request for parameters; " +
			"the form will work once an app has been rendered at this commit")
	case !s.provideGitCreds():
		return fmt.Errorf("%w, or start the sidecar with --provide-git-creds", err)
	}
	return err
}

func (s *socket) mirrorRequest(c *call) (mirror.Request, error) {
	env, rules := c.request.App.Env, &s.config.Policy
	url, project := env[generators.RepoURL], env[generators.ProjectName]
	revision, err := markedRevision(c.archive.Marker, env[generators.Revision])
	if url == "" {
		err = errors.New("names no repository")
	}
	if err != nil {
		return mirror.Request{}, fmt.Errorf("the request holds no files, only the marker for a mirror, and %w", err)
	}
	return mirror.Request{
		URL: url, Revision: revision, Project: project, Kind: c.method, FetchContext: rules.WithTimeout,
		Fetched: func(err error) { s.metrics.countFetch(c.method, err) },
		Waited:  func(took time.Duration) { c.fetched += took },
		Fetcher: func() (*fetch.Fetcher, error) {
			access, err := policy.ForProject(*rules, project, fetch.WithoutLogin(url)).Access(env)
			access.App = c.login
			return &fetch.Fetcher{Access: access, IdleTimeout: rules.DownloadIdleTimeout, Warn: func(text string) { s.log.Warn(text) }}, err
		},
	}, nil
}

// markedRevision returns the id to fetch. A request for parameters names no revision, and an app
// with several sources may name an abbreviated id. Only the marker then has the commit's full id.
func markedRevision(marker *archive.Marker, named string) (string, error) {
	named = strings.ToLower(named)
	switch {
	case fetch.IsCommitID(named):
		return named, nil
	case fetch.IsCommitID(marker.Head) && strings.HasPrefix(marker.Head, named):
		return marker.Head, nil
	}
	return "", fmt.Errorf("its revision %q is not a Git commit that Argo CD has checked out", named)
}
