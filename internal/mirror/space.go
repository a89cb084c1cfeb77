package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/sandbox"
)

var errTooLarge = errors.New("the mirror is too large")

// Usage is what a Store has on disk.
type Usage struct {
	Mirrors int
	Bytes   int64
}

// Usage returns the present figures.
func (s *Store) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Usage{Mirrors: len(s.clones), Bytes: s.totalSize()}
}

func (s *Store) totalSize() (size int64) {
	for c := range s.clones {
		size += c.size
	}
	return size
}

// measureInterval is how often a clone is measured while git writes to it. Git cannot be told a limit.
const measureInterval = 100 * time.Millisecond

// whileMeasuring runs write. As the clone grows it evicts other mirrors, and it stops write if the clone alone is over the limit.
func (s *Store) whileMeasuring(ctx context.Context, c *clone, write func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan error, 1)
	go func() { done <- write(ctx) }()
	ticks := time.NewTicker(measureInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			if err := s.account(c); err != nil {
				stop(err)
			}
		case err := <-done:
			c.removeLeftovers()
			if sizeErr := s.account(c); sizeErr != nil {
				return sizeErr
			}
			return err
		}
	}
}

func (s *Store) account(c *clone) error {
	size := c.measure()
	s.mu.Lock()
	defer s.mu.Unlock()
	c.size = size
	if s.options.Size > 0 && size > int64(s.options.Size) {
		return s.tooLargeError()
	}
	s.evictOverLimit()
	return nil
}

func (s *Store) tooLargeError() error {
	text := fmt.Sprintf("it is over the limit of %s on disk; raise SLIPWAY_MIRROR_SIZE in the sidecar", s.options.Size)
	return cause.Reword(errTooLarge, text)
}

// evictOverLimit needs s.mu.
func (s *Store) evictOverLimit() {
	if s.options.Size > 0 {
		s.evictDownTo(int64(s.options.Size))
	}
}

// evictDownTo removes the least recently used mirrors, but none that is in use. It needs s.mu.
func (s *Store) evictDownTo(size int64) {
	if s.totalSize() <= size {
		return
	}
	oldestFirst := slices.SortedFunc(maps.Values(s.remotes), func(a, b *remote) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, r := range oldestFirst {
		if r.users == 0 && s.totalSize() > size {
			s.replaceClone(r, nil, Evicted)
			delete(s.remotes, r.id)
		}
	}
}

// evict takes a remote's clone out of use, even if the remote has users.
func (s *Store) evict(r *remote) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replaceClone(r, nil, Evicted)
}

// freeDisk evicts a remote's clone and every mirror that is not in use. It reports whether that has freed any space.
func (s *Store) freeDisk(r *remote) bool {
	s.mu.Lock()
	before := len(s.clones)
	s.replaceClone(r, nil, Evicted)
	s.evictDownTo(0)
	freed := len(s.clones) < before
	s.mu.Unlock()
	if freed {
		time.Sleep(readerIdleTime + time.Second) // A deleted pack takes space until the workers' readers have closed it.
	}
	return freed
}

// discardDamaged makes the next request fetch into a new clone.
func (s *Store) discardDamaged(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.clones {
		if c.dir == dir && c.remote.clone == c {
			s.replaceClone(c.remote, nil, Damaged)
		}
	}
}

// replaceClone gives a remote another clone, or nil. The old clone stays until its leases end. It needs s.mu.
func (s *Store) replaceClone(r *remote, next *clone, why Reason) {
	old := r.clone
	r.clone = next
	if old == nil {
		return
	}
	s.options.Removed(r.id.url, why)
	s.removeIfUnused(old)
}

// releaseClone needs s.mu.
func (s *Store) releaseClone(c *clone) {
	c.users--
	s.removeIfUnused(c)
}

func (s *Store) removeIfUnused(c *clone) {
	if c.users > 0 || c.remote.clone == c {
		return
	}
	delete(s.clones, c)
	s.detached.Go(func() {
		_ = sandbox.RemoveAll(c.dir) // If this fails, Store.Close removes the directory.
	})
}

// compact drops the least recently used commits of a clone that has too many, and joins its packs.
// The caller must hold the remote's writing token.
func (s *Store) compact(ctx context.Context, c *clone) error {
	kept, mustCompact := s.forgetOldCommits(c)
	if !mustCompact {
		return nil
	}
	return s.whileMeasuring(ctx, c, func(ctx context.Context) error {
		git := gitIn(c.dir)
		refs, err := c.run(ctx, git, "", "for-each-ref", "--format=%(refname)")
		if err != nil {
			return err
		}
		var deletions strings.Builder
		for ref := range strings.FieldsSeq(refs) {
			if !kept[ref] {
				fmt.Fprintln(&deletions, "delete", ref)
			}
		}
		if _, err := c.run(ctx, git, deletions.String(), "update-ref", "--stdin"); err != nil {
			return err
		}
		if _, err := c.run(ctx, git, "", "repack", "-a", "-d", "-n", "-q"); err != nil {
			return err
		}
		_, err = c.run(ctx, git, "", "prune")
		return err
	})
}

// forgetOldCommits returns the references of the commits that stay.
func (s *Store) forgetOldCommits(c *clone) (kept map[string]bool, mustCompact bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(c.commits) <= s.maxCommits {
		return nil, false
	}
	kept = map[string]bool{}
	byLastUse := func(a, b string) int { return c.commits[b].lastUsed.Compare(c.commits[a].lastUsed) }
	for i, revision := range slices.SortedFunc(maps.Keys(c.commits), byLastUse) {
		if i < s.maxCommits/2 || c.commits[revision].users > 0 {
			kept[commitRefs+revision], kept[treeRefs+revision] = true, true
		} else {
			delete(c.commits, revision)
		}
	}
	return kept, true
}
