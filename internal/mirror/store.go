// Package mirror keeps shallow clones of Git repositories in the sidecar, so that the repo-server need not send their files.
//
// The server's Store fetches commits and bounds their disk space. It describes a commit as a Checkout,
// which is plain data. Any process turns a Checkout into Files, and reads those straight from Git's objects.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
)

// Options say how a Store works.
type Options struct {
	// Parent is where the Store makes its directory.
	Parent string
	// Size bounds the disk space of all the mirrors. Zero means no bound.
	Size limit.Size
	// Submodules says whether the repo-server checks out submodules.
	Submodules bool
	// Removed is told of each mirror that is removed.
	Removed func(url string, why Reason)
}

// Reason says why a mirror was removed.
type Reason string

// The reasons.
const (
	Evicted Reason = "evicted"
	Damaged Reason = "damaged"
)

// Store holds the mirrors. They last only as long as the process, so whatever a killed
// process leaves half-written is never read: the next Store removes it. It is safe for concurrent use.
type Store struct {
	options Options
	dir     *cache.Spill
	fetches singleflight.Group
	// A clone with more than maxCommits is compacted to half as many. Each fetch adds a pack, and many packs slow Git down.
	maxCommits int

	// lifetime is the context of fetches, which outlast the requests that start them. detached counts fetches and removals.
	lifetime context.Context
	shutDown context.CancelFunc
	detached sync.WaitGroup

	// mu also guards the fields of every remote, clone and commit.
	mu      sync.Mutex
	remotes map[remoteID]*remote
	// clones also holds the clones that have been replaced, but are still being read.
	clones map[*clone]bool
	hosts  map[string]*hostSlots
	// tooLarge remembers when each commit was found not to fit.
	tooLarge map[wanted]time.Time
}

// New returns an empty Store, which touches the disk only for its first fetch.
func New(options Options) *Store {
	s := &Store{
		options: options, dir: &cache.Spill{Parent: options.Parent}, maxCommits: 128,
		remotes: map[remoteID]*remote{}, clones: map[*clone]bool{}, hosts: map[string]*hostSlots{}, tooLarge: map[wanted]time.Time{},
	}
	s.lifetime, s.shutDown = context.WithCancel(context.Background())
	return s
}

// Close stops the fetches, and removes the mirrors. No request may be running.
func (s *Store) Close() {
	s.shutDown()
	s.detached.Wait()
	s.dir.Close()
}

// Request names a commit that Argo CD has checked out for a project.
type Request struct {
	// Revision is the full id of the commit, or of an annotated tag for it.
	URL, Revision, Project string
	// Fetcher gives the project's hosts and logins. It is called only if something must be fetched.
	Fetcher func() (*fetch.Fetcher, error)
	// FetchContext applies the time limit for one fetch.
	FetchContext func(context.Context) (context.Context, context.CancelFunc)
	// Kind is the request's method. Requests of two kinds share no failed fetch, as their logins come from different places.
	Kind string
	// Fetched is told how each fetch that the request started has ended. Waited is told of each wait for a fetch.
	Fetched func(error)
	Waited  func(time.Duration)
}

// FetchError is the failure to get a commit into a mirror.
type FetchError struct {
	URL, Revision string
	Err           error
}

func (e *FetchError) Error() string {
	return fmt.Sprintf("cannot fetch the commit %.12s of %s into the mirror: %v", e.Revision, fetch.Redact(e.URL), e.Err)
}

func (e *FetchError) Unwrap() error { return e.Err }

// Use calls read with the files of a commit, which it first fetches if need be. Read must return
// the files' Err if they have any. Use then fetches a submodule that read has reached, or replaces
// a damaged mirror, and calls read again. To keep the files past its return, read must Hold the lease.
func (s *Store) Use(ctx context.Context, req Request, read func(*Lease) error) error {
	var submodules []string
	replaced := 0
	for {
		lease, err := s.open(ctx, req, submodules)
		if err != nil {
			return err
		}
		err = read(lease)
		lease.Release()
		failure, ok := errors.AsType[*ReadError](err)
		switch {
		case !ok:
			return err
		case failure.Submodule != "" && !slices.Contains(submodules, failure.Submodule):
			submodules = append(submodules, failure.Submodule)
		case failure.DamagedDir != "" && replaced <= len(submodules): // Each mirror that was read may be replaced once.
			replaced++
			s.discardDamaged(failure.DamagedDir)
		default:
			return err
		}
	}
}

// open leases a commit, and those of its submodules that are in a mirror already or are listed in needed.
func (s *Store) open(ctx context.Context, req Request, needed []string) (*Lease, error) {
	lease := &Lease{}
	var add func(dir string, want wanted) (Checkout, error)
	add = func(dir string, want wanted) (Checkout, error) {
		mustFetch := dir == "." || slices.Contains(needed, dir)
		c, err := s.acquire(ctx, lease, req, want, mustFetch)
		if c == nil {
			return Checkout{}, err
		}
		checkout := Checkout{Dir: c.clone.dir, Commit: c.ID, Tree: c.Tree, Submodules: map[string]Checkout{}}
		for _, submodule := range c.Submodules {
			url, place := submodule.URL(want.url), path.Join(dir, submodule.Path)
			id := remoteID{url: fetch.WithoutLogin(url), isSubmodule: true, project: req.Project}
			checkout.Submodules[submodule.Path], err = add(place, wanted{id: id, url: url, revision: submodule.Commit})
			if err != nil {
				return Checkout{}, fmt.Errorf("the submodule %s: %w", submodule.Path, err)
			}
		}
		return checkout, nil
	}
	checkout, err := add(".", wanted{id: remoteID{url: fetch.WithoutLogin(req.URL)}, url: req.URL, revision: req.Revision})
	if err != nil {
		lease.Release()
		return nil, err
	}
	lease.Files = Open(checkout)
	return lease, nil
}

// acquire adds a commit to a lease. It returns nil if the commit is in no mirror and is not to be fetched.
func (s *Store) acquire(ctx context.Context, lease *Lease, req Request, want wanted, mustFetch bool) (*commit, error) {
	r := s.pin(want.id)
	lease.onRelease(func() { s.unpin(r) })
	// The loop repeats only if another request finds the mirror damaged, or out of space, just after the fetch.
	for {
		if c := s.useCommit(r, want.revision); c != nil {
			lease.onRelease(func() { s.releaseCommit(c) })
			return c, nil
		}
		if !mustFetch {
			return nil, nil
		}
		if err := s.awaitFetch(ctx, req, want); err != nil {
			return nil, &FetchError{URL: want.url, Revision: want.revision, Err: err}
		}
	}
}
