package worker

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

const (
	// spareAfter is how long every slot must have been in use before the spare one opens.
	spareAfter = 250 * time.Millisecond
	// spareTime is how long a job has the spare slot before another project may take it.
	spareTime = time.Second
)

// queue hands out a fixed number of CPU slots, fairly: a free one goes to the
// waiting project that holds the fewest, and among equals to the one served
// longest ago.
//
// Long renders can hold every slot, so there is a spare one, for a project that
// holds none. Its job moves to the next ordinary slot that comes free. Until
// then, the job is preempted if it runs long while another such project waits.
// A preempted job gets the spare slot again only when no new job wants the slot.
type queue struct {
	mu       sync.Mutex
	free     int
	turn     int
	projects map[string]*project

	// lastGrant is when an ordinary slot was last given out.
	lastGrant time.Time
	// spare holds the spare slot, since spareSince, or is nil.
	spare      *waiter
	spareSince time.Time
	// timer calls grant when spareAfter or spareTime has passed.
	timer *time.Timer
}

type project struct {
	holding  int
	lastTurn int
	// waiting is sorted by rank.
	waiting []*waiter
}

type waiter struct {
	rank    rank
	granted chan struct{}
	spareUse
}

// spareUse says whether a job may have the spare slot.
type spareUse struct {
	// preempt asks the job to give the slot up. Without it, the job never gets the slot.
	preempt func()
	// wasPreempted keeps long renders from preempting each other for ever.
	wasPreempted bool
}

// rank comes before fairness.
type rank int

const (
	resumed rank = iota // It holds a worker and its memory already.
	fresh
	late // Nobody waits for it.
)

func newQueue(slots int) *queue { return &queue{free: slots, projects: map[string]*project{}} }

// enter waits for a slot, and returns the function that gives it back.
func (q *queue) enter(ctx context.Context, name string, r rank, spare spareUse) (leave func(), err error) {
	w := &waiter{r, make(chan struct{}), spare}
	q.mu.Lock()
	p := q.projects[name]
	if p == nil {
		// Negative turns put newcomers first, in the order they came.
		q.turn++
		p = &project{lastTurn: q.turn - 1<<62}
		q.projects[name] = p
	}
	at := sort.Search(len(p.waiting), func(i int) bool { return p.waiting[i].rank > r })
	p.waiting = slices.Insert(p.waiting, at, w)
	q.grant()
	q.mu.Unlock()

	leave = func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if i := slices.Index(p.waiting, w); i >= 0 {
			p.waiting = slices.Delete(p.waiting, i, i+1)
		} else {
			p.holding--
			q.takeBack()
		}
		if p.holding+len(p.waiting) == 0 {
			delete(q.projects, name)
		}
		q.grant()
	}
	select {
	case <-w.granted:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

// takeBack frees the spare slot first: either its job has left, or that job takes over the slot that was left.
func (q *queue) takeBack() {
	if q.spare != nil {
		q.spare = nil
	} else {
		q.free++
	}
}

// resize adds slots, or takes them away as they come free.
func (q *queue) resize(by int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; by > 0; by-- {
		q.takeBack()
	}
	q.free += by
	q.grant()
}

func (q *queue) grant() {
	for ; q.free > 0; q.free-- {
		next := q.first(func(p *project) bool { return len(p.waiting) > 0 })
		if next == nil {
			return
		}
		q.lastGrant = time.Now()
		q.admit(next, 0)
	}
	q.grantSpare()
}

func (q *queue) grantSpare() {
	next, index := q.firstForSpare(func(w *waiter) bool { return w.preempt != nil && !w.wasPreempted })
	if next == nil && q.spare == nil {
		next, index = q.firstForSpare(func(w *waiter) bool { return w.preempt != nil })
	}
	if next == nil {
		return
	}
	due := q.lastGrant.Add(spareAfter)
	if q.spare != nil {
		due = q.spareSince.Add(spareTime)
	}
	switch {
	case time.Now().Before(due):
		q.grantAt(due)
	case q.spare != nil:
		q.spare.preempt() // When it leaves, grant runs again.
	default:
		q.spare, q.spareSince = q.admit(next, index), time.Now()
		q.grantSpare() // Another project may be waiting for it too.
	}
}

func (q *queue) grantAt(due time.Time) {
	if q.timer != nil {
		q.timer.Stop()
	}
	q.timer = time.AfterFunc(time.Until(due), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.grant()
	})
}

// first returns the project to serve next, of those that are eligible, or nil.
func (q *queue) first(eligible func(*project) bool) (next *project) {
	for _, p := range q.projects {
		if eligible(p) && (next == nil || p.before(next)) {
			next = p
		}
	}
	return next
}

// admit gives a slot to the project's waiter at that index.
func (q *queue) admit(p *project, index int) *waiter {
	w := p.waiting[index]
	q.turn++
	p.holding, p.lastTurn = p.holding+1, q.turn
	p.waiting = slices.Delete(p.waiting, index, index+1)
	close(w.granted)
	return w
}

// firstForSpare returns the project to serve next, of those that hold no slot, and the index of its first eligible waiter.
func (q *queue) firstForSpare(eligible func(*waiter) bool) (*project, int) {
	next := q.first(func(p *project) bool { return p.holding == 0 && slices.ContainsFunc(p.waiting, eligible) })
	if next == nil {
		return nil, 0
	}
	return next, slices.IndexFunc(next.waiting, eligible)
}

func (p *project) before(other *project) bool {
	return cmp.Or(
		cmp.Compare(p.waiting[0].rank, other.waiting[0].rank),
		cmp.Compare(p.holding, other.holding),
		cmp.Compare(p.lastTurn, other.lastTurn),
	) < 0
}

// load returns how many hold a slot, and how many wait for one.
func (q *queue) load() (holding, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, p := range q.projects {
		holding, waiting = holding+p.holding, waiting+len(p.waiting)
	}
	return holding, waiting
}
