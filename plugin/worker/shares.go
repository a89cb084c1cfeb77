package worker

import (
	"context"
	"slices"
	"sync"
)

// shares hands out download slots, to the workers that wait for the network. They use
// no CPU, but each is a process, so one host or project may hold only a part of them.
//
// One project's slow downloads can use up that part, so there are spare slots. A
// project gets one if it has no download from the host yet.
type shares struct {
	total, perProject, perHost, spare int

	mu           sync.Mutex
	held, queued []*share
}

type share struct {
	host, project string
	granted       chan struct{}
	isSpare       bool
}

func newShares(workers int) *shares {
	return &shares{total: 4 * workers, perProject: 3 * workers, perHost: workers, spare: 2 * workers}
}

// admit gives next a slot, if one is free.
func (s *shares) admit(next *share) bool {
	var spare, ofHost, ofProject, ofBoth int
	for _, held := range s.held {
		if held.isSpare {
			spare++
		}
		if held.host == next.host {
			ofHost++
		}
		if held.project == next.project {
			ofProject++
		}
		if held.host == next.host && held.project == next.project {
			ofBoth++
		}
	}
	switch {
	case ofProject >= s.perProject:
		return false
	case len(s.held)-spare < s.total && ofHost < s.perHost:
	case spare < s.spare && ofBoth == 0:
		next.isSpare = true
	default:
		return false
	}
	s.held = append(s.held, next)
	return true
}

// try returns a place if one is free, or else nil.
func (s *shares) try(host, project string) *share {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := &share{host: host, project: project}
	if !s.admit(next) {
		return nil
	}
	return next
}

// await waits for a place.
func (s *shares) await(ctx context.Context, host, project string) (*share, error) {
	next := &share{host: host, project: project, granted: make(chan struct{})}
	s.mu.Lock()
	s.queued = append(s.queued, next)
	s.grant()
	s.mu.Unlock()
	select {
	case <-next.granted:
		return next, nil
	case <-ctx.Done():
		s.release(next)
		return nil, context.Cause(ctx)
	}
}

// release takes back a place, or the wish for one. Nil is neither.
func (s *shares) release(place *share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	same := func(other *share) bool { return other == place }
	s.held, s.queued = slices.DeleteFunc(s.held, same), slices.DeleteFunc(s.queued, same)
	s.grant()
}

func (s *shares) grant() {
	var left []*share
	for _, next := range s.queued {
		if s.admit(next) {
			close(next.granted)
		} else {
			left = append(left, next)
		}
	}
	s.queued = left
}

// load returns how many hold a place or wait for one.
func (s *shares) load() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.held) + len(s.queued)
}
