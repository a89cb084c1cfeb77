package schedule

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// The limits on the background results that are kept for a retry. Argo CD tries again within three minutes.
const (
	keepTime  = 5 * time.Minute
	keepBytes = 64 << 20
	keepCount = 64
)

// sharedRender is one job, and the identical requests that wait for it.
type sharedRender struct {
	key         cache.Key
	app         string
	filesDigest func() repo.Digest
	job         *job
	cancel      context.CancelCauseFunc

	// done is closed once result and err are set.
	done   chan struct{}
	result *render.Result
	err    error

	encodeOnce sync.Once
	encoded    []byte

	// The lock of sharedRenders guards these. users counts the requests that wait for the result or still use it.
	users    int
	finished bool
}

// sameInput reports whether two renders with one key also have the same files and policy.
// An archive's checksum cannot tell, because it covers file times and .git.
func (r *sharedRender) sameInput(other *sharedRender) bool {
	digest := r.filesDigest()
	return digest != repo.Digest{} && digest == other.filesDigest() && r.job.policyDigest() == other.job.policyDigest()
}

// sharedRenders holds the renders that an identical request may join: those that are
// running, and those that finished in the background and are kept for a retry.
type sharedRenders struct {
	maxBackground int
	// backgroundChanged is called, under the lock, when the number of background renders changes.
	backgroundChanged func(before, now int)

	mu    sync.Mutex
	byKey map[cache.Key][]*sharedRender
	// kept holds the finished background renders, oldest first.
	kept       []*sharedRender
	background int
}

func newSharedRenders(maxBackground int, backgroundChanged func(before, now int)) *sharedRenders {
	return &sharedRenders{maxBackground: maxBackground, backgroundChanged: backgroundChanged, byKey: map[cache.Key][]*sharedRender{}}
}

// join returns a render with the same input as own, or else registers own and returns it.
// Digesting files is slow, so that is done only for equal keys, and outside the lock.
func (s *sharedRenders) join(own *sharedRender) *sharedRender {
	isSame := map[*sharedRender]bool{}
	mayBeSame := func(r *sharedRender) bool {
		same, compared := isSame[r]
		return same || !compared
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		i := slices.IndexFunc(s.byKey[own.key], mayBeSame)
		if i < 0 {
			break
		}
		other := s.byKey[own.key][i]
		if isSame[other] {
			other.users++
			if other.finished {
				s.remove(other) // A kept result serves only one retry.
			}
			return other
		}
		s.mu.Unlock()
		isSame[other] = own.sameInput(other)
		s.mu.Lock()
	}
	own.users = 1
	s.byKey[own.key] = append(s.byKey[own.key], own)
	return own
}

func (s *sharedRenders) remove(r *sharedRender) {
	isRender := func(other *sharedRender) bool { return other == r }
	s.kept = slices.DeleteFunc(s.kept, isRender)
	s.byKey[r.key] = slices.DeleteFunc(s.byKey[r.key], isRender)
	if len(s.byKey[r.key]) == 0 {
		delete(s.byKey, r.key)
	}
}

// retain adds a user, who must call leave.
func (s *sharedRenders) retain(r *sharedRender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.users++
}

// leave removes a user. When the last user leaves, a finished render frees its reply
// memory, and a running render is cancelled unless it is in the background.
func (s *sharedRenders) leave(r *sharedRender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.users--
	switch {
	case r.users > 0:
	case r.finished:
		r.job.reply.release()
	case !r.job.inBackground.Load():
		s.remove(r)
		r.cancel(context.Canceled)
	}
}

// moveToBackground lets a render outlive its requests, if it has a worker and the limit
// allows another background render. It reports whether the render is in the background.
func (s *sharedRenders) moveToBackground(r *sharedRender) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !r.job.inBackground.Load() && !r.finished && r.job.hasWorker.Load() && s.background < s.maxBackground {
		r.job.inBackground.Store(true)
		s.addBackground(1)
	}
	return r.job.inBackground.Load()
}

func (s *sharedRenders) addBackground(change int) {
	s.backgroundChanged(s.background, s.background+change)
	s.background += change
}

// finish hands a render's result to the requests that wait for it, or keeps the result for a retry.
func (s *sharedRenders) finish(r *sharedRender) (wasBackground bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.finished = true
	close(r.done)
	wasBackground = r.job.inBackground.Load()
	if wasBackground {
		s.addBackground(-1)
	}
	if r.users == 0 {
		r.job.reply.release()
	}
	// A remote host that failed may be back by the time of the retry.
	mayBeTransient := r.err != nil && r.job.usedNetwork.Load()
	if wasBackground && r.users == 0 && !mayBeTransient {
		s.keep(r)
	} else {
		s.remove(r)
	}
	return wasBackground
}

func (s *sharedRenders) keep(r *sharedRender) {
	s.kept = append(s.kept, r)
	for len(s.kept) > keepCount || len(s.kept) > 1 && s.keptBytes() > keepBytes {
		s.remove(s.kept[0])
	}
	// The timer refers only to the channel, so that it does not keep a result in memory after the retry.
	done := r.done
	time.AfterFunc(keepTime, func() {
		s.dropKept(func(kept *sharedRender) bool { return kept.done == done })
	})
}

func (s *sharedRenders) keptBytes() (size int64) {
	for _, r := range s.kept {
		if r.result != nil {
			size += r.result.Size()
		}
	}
	return size
}

func (s *sharedRenders) dropKept(matches func(*sharedRender) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range slices.Clone(s.kept) {
		if matches(r) {
			s.remove(r)
		}
	}
}

func (s *sharedRenders) backgroundCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.background
}
