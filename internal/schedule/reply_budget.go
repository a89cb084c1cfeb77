package schedule

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/slipway/slipway/plugin/worker"
)

// largeReply is the size from which a result is garbage collected before its memory is reserved again.
const largeReply = 4 << 20

// replyBudget bounds the bytes of the results in this process. A small result needs no
// reservation, so it never waits behind a large one. A result that is larger than the
// whole budget waits until nothing else is reserved. A size of zero means no bound.
type replyBudget struct {
	size int64
	free *semaphore.Weighted
	used atomic.Int64
}

func newReplyBudget(size int64) *replyBudget {
	return &replyBudget{size: size, free: semaphore.NewWeighted(size)}
}

// reservation is one result's part of the budget.
type reservation struct {
	budget *replyBudget
	size   int64
}

// reserve releases what was reserved before, and waits for size bytes. It fails if ctx ends.
func (r *reservation) reserve(ctx context.Context, size int64) bool {
	return r.replace(size, func(size int64) bool { return r.budget.free.Acquire(ctx, size) == nil })
}

// tryReserve is reserve with no wait.
func (r *reservation) tryReserve(size int64) bool { return r.replace(size, r.budget.free.TryAcquire) }

func (r *reservation) replace(size int64, acquire func(size int64) bool) bool {
	r.release()
	if size <= worker.SmallReply || r.budget.size == 0 {
		return true
	}
	size = min(size, r.budget.size)
	if !acquire(size) {
		return false
	}
	r.size = size
	r.budget.used.Add(size)
	return true
}

func (r *reservation) release() {
	budget, size := r.budget, r.size
	r.size = 0
	if size < largeReply {
		budget.giveBack(size)
		return
	}
	go func() {
		runtime.GC()
		budget.giveBack(size)
	}()
}

func (b *replyBudget) giveBack(size int64) {
	b.used.Add(-size)
	b.free.Release(size)
}
