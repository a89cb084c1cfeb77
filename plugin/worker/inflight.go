package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// inflight lets identical requests share one render.
type inflight struct {
	mu      sync.Mutex
	running map[cache.Key][]*call
}

type call struct {
	files  *archive.Snapshot
	done   chan struct{}
	result *render.Result
	err    error
	// abandoned means that the caller left, so err is no answer for anyone else.
	abandoned bool
}

// share calls run, unless it is running already for the same request.
func (in *inflight) share(ctx context.Context, req render.Request, run func() (*render.Result, error)) (*render.Result, error) {
	files, ok := req.Files.(*archive.Snapshot)
	if !ok {
		return run()
	}
	key := req.Key(fmt.Sprintf("%q", req.Env))
	for {
		own := &call{files: files, done: make(chan struct{})}
		other := in.join(key, own)
		if other == nil {
			own.result, own.err = run()
			own.abandoned = own.err != nil && ctx.Err() != nil
			in.remove(key, own)
			return own.result, own.err
		}
		select {
		case <-other.done:
			if !other.abandoned {
				return other.result, other.err
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for an identical request: %w", context.Cause(ctx))
		}
	}
}

// join returns a call with the same files as own, or else registers own.
//
// An archive's checksum covers file times and .git, so it cannot tell. Contents
// are digested only when all else is equal, and outside the lock.
func (in *inflight) join(key cache.Key, own *call) *call {
	var compared []*call
	for {
		in.mu.Lock()
		i := slices.IndexFunc(in.running[key], func(c *call) bool { return !slices.Contains(compared, c) })
		if i < 0 {
			if in.running == nil {
				in.running = map[cache.Key][]*call{}
			}
			in.running[key] = append(in.running[key], own)
			in.mu.Unlock()
			return nil
		}
		other := in.running[key][i]
		in.mu.Unlock()
		if digest := own.files.Digest(); digest != (repo.Digest{}) && digest == other.files.Digest() {
			return other
		}
		compared = append(compared, other)
	}
}

func (in *inflight) remove(key cache.Key, own *call) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.running[key] = slices.DeleteFunc(in.running[key], func(c *call) bool { return c == own })
	if len(in.running[key]) == 0 {
		delete(in.running, key)
	}
	close(own.done)
}
