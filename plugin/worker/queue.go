package worker

import (
	"cmp"
	"context"
	"slices"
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
	waiting  []chan struct{}
}

func newQueue(places int) *queue { return &queue{free: places, projects: map[string]*project{}} }

// enter waits for a place, and returns the function that gives it back.
func (q *queue) enter(ctx context.Context, name string) (leave func(), err error) {
	granted := make(chan struct{})
	q.mu.Lock()
	p := q.projects[name]
	if p == nil {
		// Negative turns put newcomers first, in the order they came.
		q.turn++
		p = &project{lastTurn: q.turn - 1<<62}
		q.projects[name] = p
	}
	p.waiting = append(p.waiting, granted)
	q.grant()
	q.mu.Unlock()

	leave = func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if i := slices.Index(p.waiting, granted); i >= 0 {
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
	case <-granted:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

func (q *queue) grant() {
	for ; q.free > 0; q.free-- {
		var next *project
		for _, p := range q.projects {
			if len(p.waiting) > 0 && (next == nil || cmp.Or(cmp.Compare(p.holding, next.holding), cmp.Compare(p.lastTurn, next.lastTurn)) < 0) {
				next = p
			}
		}
		if next == nil {
			return
		}
		q.turn++
		next.holding, next.lastTurn = next.holding+1, q.turn
		close(next.waiting[0])
		next.waiting = next.waiting[1:]
	}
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
