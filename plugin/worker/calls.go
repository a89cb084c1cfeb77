package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/repo"
)

// What is kept of the renders that ended after their deadline. Argo CD tries again within three minutes.
const (
	keepTime  = 5 * time.Minute
	keepBytes = 64 << 20
	keepCount = 64
)

// calls holds those that an identical request may join: the running ones, and
// those that ended late and wait for a retry.
type calls struct {
	mu    sync.Mutex
	byKey map[cache.Key][]*call
	// kept has the oldest first.
	kept []*call
	late int
}

// join returns a call with the same files and policy as own, or else registers own.
//
// An archive's checksum covers file times and .git, so it cannot tell. Contents
// are digested only when all else is equal, and outside the lock.
func (cs *calls) join(own *call) *call {
	same := map[*call]bool{}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for {
		i := slices.IndexFunc(cs.byKey[own.key], func(c *call) bool { is, compared := same[c]; return is || !compared })
		if i < 0 {
			break
		}
		other := cs.byKey[own.key][i]
		if same[other] {
			other.callers++
			if other.finished {
				cs.remove(other) // It serves one retry.
			}
			return other
		}
		cs.mu.Unlock()
		same[other] = own.digest() != repo.Digest{} && own.digest() == other.digest() && own.job.policy() == other.job.policy()
		cs.mu.Lock()
	}
	if cs.byKey == nil {
		cs.byKey = map[cache.Key][]*call{}
	}
	own.callers, cs.byKey[own.key] = 1, append(cs.byKey[own.key], own)
	return own
}

func (cs *calls) remove(c *call) {
	is := func(other *call) bool { return other == c }
	cs.kept, cs.byKey[c.key] = slices.DeleteFunc(cs.kept, is), slices.DeleteFunc(cs.byKey[c.key], is)
	if len(cs.byKey[c.key]) == 0 {
		delete(cs.byKey, c.key)
	}
}

// hold adds a caller.
func (cs *calls) hold(c *call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.callers++
}

// leave takes a caller away. The last one stops a render that may not go on, or frees its result.
func (cs *calls) leave(c *call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.callers--
	switch {
	case c.callers > 0:
	case c.finished:
		c.job.claim.release()
	case !c.job.late.Load():
		cs.remove(c)
		c.cancel(context.Canceled)
	}
}

// goOn lets a call outlive its callers, if it has a worker and fewer than most do so.
func (cs *calls) goOn(c *call, most int, changed func(from, to int)) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if !c.job.late.Load() && !c.finished && c.job.started.Load() && cs.late < most {
		c.job.late.Store(true)
		changed(cs.late, cs.late+1)
		cs.late++
	}
	return c.job.late.Load()
}

// finish hands a call's result to its callers, or keeps it for a retry. It reports whether the call was late.
func (cs *calls) finish(c *call, changed func(from, to int)) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.finished = true
	close(c.done)
	late := c.job.late.Load()
	if late {
		changed(cs.late, cs.late-1)
		cs.late--
	}
	if c.callers == 0 {
		c.job.claim.release()
	}
	// A source that failed may be back by the time of the retry.
	if late && c.callers == 0 && (c.err == nil || !c.job.fetched.Load()) {
		cs.keep(c)
	} else {
		cs.remove(c)
	}
	return late
}

func (cs *calls) keep(c *call) {
	cs.kept = append(cs.kept, c)
	for len(cs.kept) > keepCount || len(cs.kept) > 1 && cs.keptBytes() > keepBytes {
		cs.remove(cs.kept[0])
	}
	// The timer must not hold on to a result that has been taken.
	done := c.done
	time.AfterFunc(keepTime, func() { cs.drop(func(c *call) bool { return c.done == done }) })
}

func (cs *calls) keptBytes() (size int64) {
	for _, c := range cs.kept {
		if c.result != nil {
			size += c.result.Size()
		}
	}
	return size
}

func (cs *calls) forget(app string) { cs.drop(func(c *call) bool { return app == "" || c.app == app }) }

func (cs *calls) drop(matches func(*call) bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range slices.Clone(cs.kept) {
		if matches(c) {
			cs.remove(c)
		}
	}
}

func (cs *calls) lateCount() int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.late
}
