package generators

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
)

// The bounds on a remote tree, which is never more than an app's dependency.
const (
	maxTreeBytes = 2 << 30
	maxTreeFiles = 500_000
	treeMemory   = 64 << 20
)

// Remote is a render's way to all that is not in its repository. Each Ref is
// fetched once, so a branch cannot move during a render. It is safe for
// concurrent use.
type Remote struct {
	// Afresh is set if the app wants nothing from a cache unchecked.
	Afresh atomic.Bool

	getter fetch.Getter
	store  *archive.Store

	mu        sync.Mutex
	downloads map[fetch.Ref]func() (fetch.Download, error)
	trees     map[fetch.Ref]func() (*archive.Snapshot, error)
	open      []*archive.Snapshot
}

// NewRemote returns a Remote that keeps large trees in tempDir. Close it after use.
func NewRemote(getter fetch.Getter, tempDir string) *Remote {
	return &Remote{
		getter: getter, store: &archive.Store{Dir: func() (string, error) { return tempDir, nil }, Budget: treeMemory},
		downloads: map[fetch.Ref]func() (fetch.Download, error){}, trees: map[fetch.Ref]func() (*archive.Snapshot, error){},
	}
}

func once[T any](r *Remote, made map[fetch.Ref]func() (T, error), ref fetch.Ref, work func() (T, error)) (T, error) {
	r.mu.Lock()
	result := made[ref]
	if result == nil {
		result = sync.OnceValues(work)
		made[ref] = result
	}
	r.mu.Unlock()
	return result()
}

// Get implements fetch.Getter.
func (r *Remote) Get(ctx context.Context, ref fetch.Ref) (fetch.Download, error) {
	if r == nil {
		return fetch.Download{}, fmt.Errorf("%s: %w", ref, errors.ErrUnsupported)
	}
	return once(r, r.downloads, ref, func() (fetch.Download, error) { return r.getter.Get(ctx, ref) })
}

// Tree opens a download that is a gzipped tar archive, and says what it resolved to.
func (r *Remote) Tree(ctx context.Context, ref fetch.Ref) (tree *archive.Snapshot, resolved string, err error) {
	download, err := r.Get(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	snapshot, err := once(r, r.trees, ref, func() (*archive.Snapshot, error) {
		snapshot, err := r.store.Read(bytes.NewReader(download.Data), archive.Limits{Bytes: maxTreeBytes, Files: maxTreeFiles})
		if err != nil {
			return nil, fmt.Errorf("%s: its archive: %w", ref, err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.open = append(r.open, snapshot)
		return snapshot, nil
	})
	if err != nil {
		return nil, "", err
	}
	return snapshot, download.Resolved, nil
}

// Repositories returns the Git repositories that were asked for, by URL.
func (r *Remote) Repositories() []fetch.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	var refs []fetch.Ref
	for ref := range r.downloads {
		if ref.Kind == fetch.Git {
			refs = append(refs, fetch.Ref{Kind: fetch.Git, URL: fetch.WithoutLogin(ref.URL), Version: ref.Version})
		}
	}
	slices.SortFunc(refs, func(a, b fetch.Ref) int { return cmp.Compare(a.String(), b.String()) })
	return refs
}

// Close frees the trees.
func (r *Remote) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, snapshot := range r.open {
		snapshot.Close()
	}
	r.open = nil
}
