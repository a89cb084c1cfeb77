package mirror

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/slipway/slipway/internal/fetch"
)

// Lease keeps a commit and its submodules on disk while they are read.
type Lease struct {
	Files    *Files
	releases []func()
	// holders counts the calls of Hold that no Release has matched.
	holders atomic.Int64
}

// Hold keeps the files for one more Release.
func (l *Lease) Hold() { l.holders.Add(1) }

// Release lets the Store remove the files.
func (l *Lease) Release() {
	if l.holders.Add(-1) >= 0 {
		return
	}
	for _, release := range slices.Backward(l.releases) {
		release()
	}
}

func (l *Lease) onRelease(release func()) { l.releases = append(l.releases, release) }

// remoteID says which requests share a mirror.
//
// All projects share the mirror of an app's own repository. That gives nothing away: a request reads only
// the commit that it names, and the repo-server would have sent those very files. But the URL of a submodule is the
// repository's to choose, and Argo CD may never have read it. So each project fetches its submodules by itself.
type remoteID struct {
	url         string
	isSubmodule bool
	// project is set only for a submodule.
	project string
}

// remote is a repository that has a mirror, or is about to get one.
type remote struct {
	id remoteID
	// writing is held by whoever changes or replaces the clone.
	writing chan struct{}

	// clone is nil until the first fetch starts.
	clone *clone
	// users counts the leases and fetches. A remote with users is not evicted.
	users    int
	lastUsed time.Time
}

// commit is a commit that a clone holds completely. Its Tree is what a checkout would hold, after .gitattributes.
type commit struct {
	fetch.Commit
	clone    *clone
	users    int
	lastUsed time.Time
}

func (s *Store) pin(id remoteID) *remote {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.remotes[id]
	if r == nil {
		r = &remote{id: id, writing: make(chan struct{}, 1)}
		s.remotes[id] = r
	}
	r.users++
	return r
}

func (s *Store) unpin(r *remote) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.users--
	r.lastUsed = time.Now()
	if r.users > 0 {
		return
	}
	if r.clone == nil {
		delete(s.remotes, r.id)
	}
	s.evictOverLimit()
}

// useCommit returns nil unless the remote's clone has the revision.
func (s *Store) useCommit(r *remote, revision string) *commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.clone == nil || r.clone.commits[revision] == nil {
		return nil
	}
	c := r.clone.commits[revision]
	c.users++
	c.clone.users++
	c.lastUsed = time.Now()
	return c
}

func (s *Store) releaseCommit(c *commit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.users--
	s.releaseClone(c.clone)
}
