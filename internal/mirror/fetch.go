package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
)

// wanted is a commit to fetch. Unlike the id's URL, url may hold a login.
type wanted struct {
	id            remoteID
	url, revision string
}

// awaitFetch starts a fetch, or joins the same fetch of another request. The fetch continues if ctx ends.
func (s *Store) awaitFetch(ctx context.Context, req Request, want wanted) error {
	began := time.Now()
	defer func() { req.Waited(time.Since(began)) }()
	f, err := req.Fetcher()
	if err != nil {
		return err
	}
	f.Access.OwnRepository, f.TempDir = req.URL, s.dir.Dir
	// Requests with other logins wait their turn, and then find the commit. So one project's failure is not another's.
	key := fmt.Sprintf("%#v %s %s", want, req.Kind, f.Access.Scope())
	s.detached.Add(1)
	shared := s.fetches.DoChan(key, func() (any, error) {
		defer f.Close()
		ctx, cancel := req.FetchContext(s.lifetime)
		defer cancel()
		return nil, s.fetchOnce(ctx, f, want, req.Fetched)
	})
	done := make(chan error, 1)
	go func() {
		defer s.detached.Done()
		done <- (<-shared).Err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w. The fetch goes on, for Argo CD's next try", context.Cause(ctx))
	}
}

// fetchOnce fetches a commit unless the mirror has it by the time that it is this fetch's turn.
func (s *Store) fetchOnce(ctx context.Context, f *fetch.Fetcher, want wanted, fetched func(error)) error {
	r := s.pin(want.id)
	defer s.unpin(r)
	select {
	case r.writing <- struct{}{}:
		defer func() { <-r.writing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if c := s.useCommit(r, want.revision); c != nil {
		s.releaseCommit(c)
		return nil
	}
	if s.wasTooLarge(want) {
		return s.tooLargeError()
	}
	release, err := s.acquireHostSlot(ctx, want.url)
	if err != nil {
		return err
	}
	defer release()

	err = s.fetchAndRepair(ctx, f, r, want)
	if errors.Is(err, errTooLarge) {
		s.noteTooLarge(want)
	}
	fetched(err)
	return err
}

// fetchAndRepair tries the remote's clone, and then an empty clone if the fault may lie on this machine.
func (s *Store) fetchAndRepair(ctx context.Context, f *fetch.Fetcher, r *remote, want wanted) error {
	var err error
	existing := s.useClone(r)
	if existing == nil {
		err = s.fetchIntoNewClone(ctx, f, r, want)
	} else {
		err = s.fetchIntoExistingClone(ctx, f, existing, want)
	}
	isDiskFull := errors.Is(err, git.ErrDiskFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	switch {
	case err == nil || ctx.Err() != nil || fetch.IsServersFault(err):
		return err
	case isDiskFull:
		if !s.freeDisk(r) {
			return err
		}
	case existing == nil:
		return err
	case errors.Is(err, errTooLarge):
		s.evict(r) // The commit may fit without the older commits.
	}
	return s.fetchIntoNewClone(ctx, f, r, want)
}

// useClone returns the remote's clone with the caller as a user, or nil.
func (s *Store) useClone(r *remote) *clone {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.clone != nil {
		r.clone.users++
	}
	return r.clone
}

func (s *Store) fetchIntoExistingClone(ctx context.Context, f *fetch.Fetcher, c *clone, want wanted) error {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.releaseClone(c)
	}()
	if err := s.compact(ctx, c); err != nil {
		return err
	}
	return s.fetchInto(ctx, f, c, want)
}

// fetchIntoNewClone replaces the remote's clone only on success, which shows that the old clone was damaged.
func (s *Store) fetchIntoNewClone(ctx context.Context, f *fetch.Fetcher, r *remote, want wanted) error {
	c, err := s.newClone(ctx, r)
	if err != nil {
		return err
	}
	err = s.fetchInto(ctx, f, c, want)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.replaceClone(r, c, Damaged)
	}
	s.releaseClone(c)
	return err
}

// fetchInto lists the commit in the clone only once the clone holds all of it.
func (s *Store) fetchInto(ctx context.Context, f *fetch.Fetcher, c *clone, want wanted) error {
	var fetched fetch.Commit
	err := s.whileMeasuring(ctx, c, func(ctx context.Context) (err error) {
		ref := fetch.Ref{Kind: fetch.Git, URL: want.url, Version: want.revision, Submodules: s.options.Submodules}
		fetched, err = f.FetchCommit(ctx, ref, c.dir, commitRefs+want.revision)
		if err != nil {
			return err
		}
		fetched.Tree, err = c.applyAttributes(ctx, fetched.Tree, treeRefs+want.revision)
		return err
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.commits[want.revision] = &commit{Commit: fetched, clone: c, lastUsed: time.Now()}
	return nil
}

// tooLargeMemory is how long a commit that did not fit is refused without another download.
const tooLargeMemory = 10 * time.Minute

func (s *Store) wasTooLarge(want wanted) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.tooLarge, func(_ wanted, when time.Time) bool { return time.Since(when) > tooLargeMemory })
	_, found := s.tooLarge[want]
	return found
}

func (s *Store) noteTooLarge(want wanted) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tooLarge[want] = time.Now()
}
