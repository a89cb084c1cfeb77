package schedule

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

const (
	// spareAfter is how long every slot must have been in use before the spare slot is given out.
	spareAfter = 250 * time.Millisecond
	// spareTime is how long a job has the spare slot before another project may take it.
	spareTime = time.Second
)

// cpuSlots hands out a fixed number of slots, fairly: a free slot goes to the waiting
// project that holds the fewest, and among equals to the project served longest ago.
//
// Long renders can hold every slot, so there is a spare slot for a project that holds
// none. The job in the spare slot moves to the next ordinary slot that comes free. Until
// then, that job is preempted if it runs long while another such project waits.
// A preempted job gets the spare slot again only when no new job wants the slot.
type cpuSlots struct {
	mu   sync.Mutex
	free int
	// turn counts events, to order the projects by when they were last served.
	turn     int
	projects map[string]*projectQueue

	// lastGrant is when an ordinary slot was last given out.
	lastGrant time.Time
	// spare has held the spare slot since spareSince, or is nil.
	spare      *cpuSlot
	spareSince time.Time
	// timer calls grant when spareAfter or spareTime has passed.
	timer *time.Timer
}

// projectQueue is one project's use of the slots.
type projectQueue struct {
	holding  int
	lastTurn int
	// waiting is sorted by priority.
	waiting []*cpuSlot
}

// cpuRequest says who wants a slot.
type cpuRequest struct {
	project  string
	priority priority
	// preempt asks the job to give up the spare slot. Without it, the job never gets that slot.
	preempt func()
	// wasPreempted keeps long renders from preempting each other for ever.
	wasPreempted bool
}

// cpuSlot is a slot that a job holds or waits for.
type cpuSlot struct {
	request cpuRequest
	granted chan struct{}
}

// priority orders the waiting jobs, ahead of fairness between projects.
type priority int

const (
	resumed    priority = iota // The job is back from a download, and its worker already uses memory.
	newRequest                 // The job has no worker yet.
	background                 // No request waits for the job.
)

func newCPUSlots(slots int) *cpuSlots {
	return &cpuSlots{free: slots, projects: map[string]*projectQueue{}}
}

// acquire waits for a slot.
func (s *cpuSlots) acquire(ctx context.Context, request cpuRequest) (*cpuSlot, error) {
	slot := s.enqueue(request)
	select {
	case <-slot.granted:
		return slot, nil
	case <-ctx.Done():
		s.release(slot)
		return nil, context.Cause(ctx)
	}
}

func (s *cpuSlots) enqueue(request cpuRequest) *cpuSlot {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.projects[request.project]
	if queue == nil {
		// A negative turn puts a new project ahead of those that have been served, in order of arrival.
		s.turn++
		queue = &projectQueue{lastTurn: s.turn - 1<<62}
		s.projects[request.project] = queue
	}
	slot := &cpuSlot{request: request, granted: make(chan struct{})}
	at := sort.Search(len(queue.waiting), func(i int) bool { return queue.waiting[i].request.priority > request.priority })
	queue.waiting = slices.Insert(queue.waiting, at, slot)
	s.grant()
	return slot
}

// release frees a slot, or ends the wait for it.
func (s *cpuSlots) release(slot *cpuSlot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.projects[slot.request.project]
	if i := slices.Index(queue.waiting, slot); i >= 0 {
		queue.waiting = slices.Delete(queue.waiting, i, i+1)
	} else {
		queue.holding--
		s.addFreeSlot()
	}
	if queue.holding+len(queue.waiting) == 0 {
		delete(s.projects, slot.request.project)
	}
	s.grant()
}

// addFreeSlot frees the spare slot first: either its job has ended, or that job moves to the ordinary slot.
func (s *cpuSlots) addFreeSlot() {
	if s.spare != nil {
		s.spare = nil
	} else {
		s.free++
	}
}

// resize adds slots. A negative change removes slots as they come free.
func (s *cpuSlots) resize(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; change > 0; change-- {
		s.addFreeSlot()
	}
	s.free += change
	s.grant()
}

// grant gives out every slot that can be given now.
func (s *cpuSlots) grant() {
	for ; s.free > 0; s.free-- {
		next := s.nextProject(func(queue *projectQueue) bool { return len(queue.waiting) > 0 })
		if next == nil {
			return
		}
		s.lastGrant = time.Now()
		s.admit(next, 0)
	}
	s.grantSpare()
}

func (s *cpuSlots) grantSpare() {
	next, index := s.nextForSpare(func(r cpuRequest) bool { return r.preempt != nil && !r.wasPreempted })
	if next == nil && s.spare == nil {
		next, index = s.nextForSpare(func(r cpuRequest) bool { return r.preempt != nil })
	}
	if next == nil {
		return
	}
	due := s.lastGrant.Add(spareAfter)
	if s.spare != nil {
		due = s.spareSince.Add(spareTime)
	}
	switch {
	case time.Now().Before(due):
		s.grantAt(due)
	case s.spare != nil:
		s.spare.request.preempt() // When the job releases its slot, grant runs again.
	default:
		s.spare, s.spareSince = s.admit(next, index), time.Now()
		s.grantSpare() // Another project may be waiting for the spare slot too.
	}
}

func (s *cpuSlots) grantAt(due time.Time) {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer = time.AfterFunc(time.Until(due), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.grant()
	})
}

// nextProject returns the eligible project that is to be served next, or nil.
func (s *cpuSlots) nextProject(eligible func(*projectQueue) bool) (next *projectQueue) {
	for _, queue := range s.projects {
		if eligible(queue) && (next == nil || queue.comesBefore(next)) {
			next = queue
		}
	}
	return next
}

// nextForSpare returns the next project among those that hold no slot, and the index of its first eligible job.
func (s *cpuSlots) nextForSpare(eligible func(cpuRequest) bool) (*projectQueue, int) {
	firstEligible := func(queue *projectQueue) int {
		return slices.IndexFunc(queue.waiting, func(slot *cpuSlot) bool { return eligible(slot.request) })
	}
	next := s.nextProject(func(queue *projectQueue) bool { return queue.holding == 0 && firstEligible(queue) >= 0 })
	if next == nil {
		return nil, 0
	}
	return next, firstEligible(next)
}

// admit gives a slot to the project's waiting job at that index.
func (s *cpuSlots) admit(queue *projectQueue, index int) *cpuSlot {
	slot := queue.waiting[index]
	queue.waiting = slices.Delete(queue.waiting, index, index+1)
	queue.holding++
	s.turn++
	queue.lastTurn = s.turn
	close(slot.granted)
	return slot
}

func (q *projectQueue) comesBefore(other *projectQueue) bool {
	return cmp.Or(
		cmp.Compare(q.waiting[0].request.priority, other.waiting[0].request.priority),
		cmp.Compare(q.holding, other.holding),
		cmp.Compare(q.lastTurn, other.lastTurn),
	) < 0
}

// load returns how many jobs hold a slot, and how many wait for a slot.
func (s *cpuSlots) load() (holding, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, queue := range s.projects {
		holding += queue.holding
		waiting += len(queue.waiting)
	}
	return holding, waiting
}
