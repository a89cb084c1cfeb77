package worker

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// smallReply is the size up to which a result needs no room, and so never waits behind a large one.
	smallReply = 256 << 10
	// largeReply is the size from which a result is collected before its room is given out again.
	largeReply = 4 << 20
)

// room bounds the bytes of the results in this process. One that is larger than all of it goes alone.
type room struct {
	size int64
	free *semaphore.Weighted
	held atomic.Int64
}

func newRoom(size int64) *room { return &room{size: size, free: semaphore.NewWeighted(size)} }

// claim is one result's part of the room.
type claim struct {
	room *room
	size int64
}

// take waits for room, in place of any that it had.
func (c *claim) take(ctx context.Context, size int64) bool {
	return c.acquire(size, func(size int64) bool { return c.room.free.Acquire(ctx, size) == nil })
}

// tryTake is take with no wait.
func (c *claim) tryTake(size int64) bool { return c.acquire(size, c.room.free.TryAcquire) }

func (c *claim) acquire(size int64, fromRoom func(size int64) bool) bool {
	c.release()
	if size <= smallReply || c.room.size == 0 {
		return true
	}
	size = min(size, c.room.size)
	if !fromRoom(size) {
		return false
	}
	c.size = size
	c.room.held.Add(size)
	return true
}

func (c *claim) release() {
	room, size := c.room, c.size
	c.size = 0
	giveBack := func() { room.held.Add(-size); room.free.Release(size) }
	if size < largeReply {
		giveBack()
		return
	}
	go func() { runtime.GC(); giveBack() }()
}
