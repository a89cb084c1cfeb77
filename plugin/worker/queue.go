package worker

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
)

// queue hands out a fixed number of places, fairly: a free one goes to the
// waiting project that holds the fewest, and among equals to the one served
// longest ago. One project's backlog thus delays another by one render at most.
type queue struct {
	mu       sync.Mutex
	free     int
	turn     int
	projects map[string]*project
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
}

// rank comes before fairness.
type rank int

const (
	resumed rank = iota // It holds a worker and its memory already.
	fresh
	late // Nobody waits for it.
)

func newQueue(places int) *queue { return &queue{free: places, projects: map[string]*project{}} }

// enter waits for a place, and returns the function that gives it back.
func (q *queue) enter(ctx context.Context, name string, r rank) (leave func(), err error) {
	w := &waiter{r, make(chan struct{})}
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
			q.free++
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

// resize adds places, or takes them away as they come free.
func (q *queue) resize(by int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free += by
	q.grant()
}

func (q *queue) grant() {
	for ; q.free > 0; q.free-- {
		var next *project
		for _, p := range q.projects {
			if len(p.waiting) > 0 && (next == nil || p.before(next)) {
				next = p
			}
		}
		if next == nil {
			return
		}
		q.turn++
		next.holding, next.lastTurn = next.holding+1, q.turn
		close(next.waiting[0].granted)
		next.waiting = next.waiting[1:]
	}
}

func (p *project) before(other *project) bool {
	return cmp.Or(cmp.Compare(p.waiting[0].rank, other.waiting[0].rank), cmp.Compare(p.holding, other.holding), cmp.Compare(p.lastTurn, other.lastTurn)) < 0
}

// load returns how many hold a place, and how many wait for one.
func (q *queue) load() (holding, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, p := range q.projects {
		holding, waiting = holding+p.holding, waiting+len(p.waiting)
	}
	return holding, waiting
}
