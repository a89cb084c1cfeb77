package schedule

import (
	"context"
	"slices"
	"sync"
)

// downloadSlots bounds the workers that wait for the network. They use no CPU, but each
// is a process that uses memory. One host or one project may hold only some of the slots.
//
// One project's slow downloads can take all of a host's slots, so there are also spare
// slots. A project gets a spare slot if it has no download from that host yet.
type downloadSlots struct {
	ordinary, spare, perProject, perHost int

	mu            sync.Mutex
	held, waiting []*downloadSlot
}

// downloadSlot is a slot that a job holds or waits for.
type downloadSlot struct {
	host, project string
	granted       chan struct{}
	isSpare       bool
}

func newDownloadSlots(cpuSlots int) *downloadSlots {
	return &downloadSlots{ordinary: 4 * cpuSlots, spare: 2 * cpuSlots, perProject: 3 * cpuSlots, perHost: cpuSlots}
}

// tryAcquire returns a slot if a slot is free, or else nil.
func (s *downloadSlots) tryAcquire(host, project string) *downloadSlot {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := &downloadSlot{host: host, project: project}
	if !s.admit(slot) {
		return nil
	}
	return slot
}

// acquire waits for a slot.
func (s *downloadSlots) acquire(ctx context.Context, host, project string) (*downloadSlot, error) {
	slot := &downloadSlot{host: host, project: project, granted: make(chan struct{})}
	s.mu.Lock()
	s.waiting = append(s.waiting, slot)
	s.grant()
	s.mu.Unlock()
	select {
	case <-slot.granted:
		return slot, nil
	case <-ctx.Done():
		s.release(slot)
		return nil, context.Cause(ctx)
	}
}

// release frees a slot, or ends the wait for it.
func (s *downloadSlots) release(slot *downloadSlot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isSlot := func(other *downloadSlot) bool { return other == slot }
	s.held = slices.DeleteFunc(s.held, isSlot)
	s.waiting = slices.DeleteFunc(s.waiting, isSlot)
	s.grant()
}

func (s *downloadSlots) grant() {
	var stillWaiting []*downloadSlot
	for _, slot := range s.waiting {
		if s.admit(slot) {
			close(slot.granted)
		} else {
			stillWaiting = append(stillWaiting, slot)
		}
	}
	s.waiting = stillWaiting
}

// admit adds a slot to those that are held, if the limits allow that.
func (s *downloadSlots) admit(slot *downloadSlot) bool {
	var spare, sameHost, sameProject, sameBoth int
	for _, held := range s.held {
		if held.isSpare {
			spare++
		}
		if held.host == slot.host {
			sameHost++
		}
		if held.project == slot.project {
			sameProject++
		}
		if held.host == slot.host && held.project == slot.project {
			sameBoth++
		}
	}
	ordinaryIsFree := len(s.held)-spare < s.ordinary && sameHost < s.perHost
	spareIsFree := spare < s.spare && sameBoth == 0
	if sameProject >= s.perProject || !ordinaryIsFree && !spareIsFree {
		return false
	}
	slot.isSpare = !ordinaryIsFree
	s.held = append(s.held, slot)
	return true
}

// load returns how many jobs hold a slot or wait for a slot.
func (s *downloadSlots) load() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.held) + len(s.waiting)
}
