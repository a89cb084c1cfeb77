package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Fetcher is the Getter for one request.
type Fetcher struct {
	Access Access
	Store  Store
	// Offline serves what was fetched last, and never connects.
	Offline bool
	// TempDir is scratch space for Git.
	TempDir string
	// Progress, if set, is told how a download is going, and "" at its end.
	Progress func(text string)
	// Resolver stands in for the system's.
	Resolver Resolver

	mu      sync.Mutex
	moving  []Resolution
	clients map[string]*http.Client
}

// Resolution is what a Ref that can move stood for.
type Resolution struct {
	Ref      Ref
	Resolved string
}

// note is what the Store remembers of a Ref.
type note struct {
	Resolved string
	// Blob is the digest of the data.
	Blob string
	// Pinned means that the Ref can never resolve to anything else.
	Pinned bool
	// ETag and Modified let a server say that nothing changed.
	ETag, Modified string
	// Until is how long a note that has neither is trusted.
	Until time.Time
}

// Get implements Getter.
func (f *Fetcher) Get(ctx context.Context, ref Ref) (Download, error) {
	n, data, err := f.load(ctx, ref)
	if f.Progress != nil {
		f.Progress("")
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return Download{}, errors.New(WithoutLogin(fmt.Sprintf("%s: %v", ref, err)))
	}
	if !n.Pinned {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.moving = append(f.moving, Resolution{ref, n.Resolved})
	}
	return Download{data, n.Resolved}, nil
}

// Moving returns what the branches, ranges and URLs fetched so far resolved to.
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
		if n, err = f.ensure(ctx, ref); err != nil {
			return n, nil, err
		}
		if data, err = f.Store.readBlob(n.Blob); err == nil {
			break
		}
	}
	return n, data, err
}

// ensure makes the Store hold what ref stands for now.
func (f *Fetcher) ensure(ctx context.Context, ref Ref) (note, error) {
	return f.remember(ctx, ref, func(old note) (note, error) { return f.refresh(ctx, ref, old) })
}

// remember calls refresh unless the note on ref still holds. The lock makes
// concurrent requests, in any process, share one download.
func (f *Fetcher) remember(ctx context.Context, ref Ref, refresh func(old note) (note, error)) (note, error) {
	key := f.key(ref)
	if old := f.Store.readNote(key); old.Pinned || f.Offline && old.Blob != "" {
		return old, nil
	}
	if f.Offline && !ref.Kind.derived() {
		return note{}, errors.New("is not in the download cache, and --offline forbids fetching it")
	}
	unlock, err := f.Store.lock(ctx, key)
	if err != nil {
		return note{}, err
	}
	defer unlock()
	old := f.Store.readNote(key)
	if old.Pinned || time.Now().Before(old.Until) {
		return old, nil
	}
	n, err := refresh(old)
	if err != nil {
		return note{}, err
	}
	return n, f.Store.writeNote(key, n)
}

func (f *Fetcher) key(ref Ref) string {
	return digest(fmt.Appendf(nil, "1 %s %#v", f.Access.Scope(), ref))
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

// transient marks a failure that another try may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

var backoff = []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second}

func retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	for tries := 0; ; tries++ {
		result, err := attempt()
		if _, again := errors.AsType[transient](err); !again || tries == len(backoff) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(backoff[tries]):
		}
	}
}
