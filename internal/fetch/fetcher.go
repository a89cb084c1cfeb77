package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/limit"
)

// Fetcher is the Getter for one request.
type Fetcher struct {
	Access Access
	Store  cache.Disk
	// MaxDownload bounds each download. Zero is no bound.
	MaxDownload limit.Size
	// Offline serves what was fetched last, and never connects.
	Offline bool
	// CheckInterval is how long a version or a release's tag is used before its
	// server is asked whether it was published again.
	CheckInterval time.Duration
	// Arrived is when the request came. It takes any answer that a server has given since.
	Arrived time.Time
	// Afresh, if set, reports whether to distrust every check that began before then.
	Afresh func() bool
	// Recheck ignores CheckInterval. Unlike Afresh, it lets a cached release stand in during an outage.
	Recheck bool
	// Deadline, if set, is when the render will be stopped.
	Deadline time.Time
	// IdleTimeout ends a transfer that brings nothing for so long.
	IdleTimeout time.Duration
	// Wait, if set, is called before waiting for a host, and done after. An error forbids it.
	Wait func(host string) (done func(), err error)
	// TempDir returns scratch space for Git.
	TempDir func() (string, error)
	// Progress, if set, is told how a download is going, and "" at its end.
	Progress func(text string)
	// Warn, if set, is told of a problem that does not stop the download.
	Warn func(text string)
	// LocalRepositories holds the only file:// URLs that may be read. A repository names no other directory of the machine.
	LocalRepositories []string
	// Tokens gives the logins of GitHub Apps and credential helpers. The default is ProcessToken.
	Tokens TokenSource
	// Resolver stands in for the system's.
	Resolver Resolver

	mu      sync.Mutex
	moving  []Resolution
	clients map[string]*http.Client
	// tooLarge holds the blobs for which the Store has no room, by digest.
	tooLarge map[string][]byte
}

// Resolution is what a Ref that can move stood for.
type Resolution struct {
	Ref      Ref
	Resolved string
}

// Get implements Getter.
func (f *Fetcher) Get(ctx context.Context, ref Ref) (Download, error) {
	isSame := func(allowed string) bool { return giturl.Same(allowed, ref.URL) }
	if isLocal(ref.URL) && !f.Access.Enforced && !slices.ContainsFunc(f.LocalRepositories, isSame) {
		return Download{}, fmt.Errorf("%s: is on this machine, outside the checkout", ref)
	}
	return f.get(ctx, ref)
}

func (f *Fetcher) get(ctx context.Context, ref Ref) (Download, error) {
	n, data, err := f.load(ctx, ref)
	if f.Progress != nil {
		f.Progress("")
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return Download{}, cause.Reword(err, Redact(fmt.Sprintf("%s: %v", ref, err)))
	}
	if !n.Pinned {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.moving = append(f.moving, Resolution{ref, n.Resolved})
	}
	return Download{data, n.Resolved}, nil
}

// Moving returns what the Refs fetched so far resolved to, but for commits and digests.
func (f *Fetcher) Moving() []Resolution {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.moving)
}

// Close ends the Fetcher's connections.
func (f *Fetcher) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, client := range f.clients {
		client.CloseIdleConnections()
	}
}

func (f *Fetcher) load(ctx context.Context, ref Ref) (n note, data []byte, err error) {
	// A damaged blob is removed as it is read, so a second try downloads it.
	for range 2 {
		n, err = f.ensure(ctx, ref)
		if err != nil {
			return n, nil, err
		}
		data, err = f.readBlob(n.Blob)
		if err == nil {
			break
		}
	}
	return n, data, err
}

// ensure makes the Store hold what ref stands for now.
func (f *Fetcher) ensure(ctx context.Context, ref Ref) (note, error) {
	return f.remember(ctx, ref, func(ctx context.Context, old note) (note, error) { return f.refresh(ctx, ref, old) })
}

func (f *Fetcher) refresh(ctx context.Context, ref Ref, old note) (note, error) {
	switch ref.Kind {
	case File, index:
		return f.file(ctx, ref, old)
	case Git:
		return f.gitTree(ctx, ref)
	case GitTags:
		return f.gitTags(ctx, ref)
	case Chart:
		return f.chart(ctx, ref)
	case Artifact:
		return f.artifact(ctx, ref, old)
	case ArtifactTags:
		return f.artifactTags(ctx, ref)
	case Image:
		return f.image(ctx, ref)
	}
	return note{}, errors.ErrUnsupported
}
