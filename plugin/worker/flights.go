package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/plugin"
)

// flights lets identical requests share one render.
type flights struct {
	mu      sync.Mutex
	running map[string][]*flight
}

type flight struct {
	files  *archive.Snapshot
	done   chan struct{}
	result *plugin.Result
	err    error
	// abandoned means that the caller left, so err is no answer for anyone else.
	abandoned bool
}

// share calls render, unless it is running already for the same request.
func (fs *flights) share(ctx context.Context, req plugin.Request, render func() (*plugin.Result, error)) (*plugin.Result, error) {
	files, ok := req.Frontend.Files.(*archive.Snapshot)
	if !ok {
		return render()
	}
	key := fmt.Sprintf("%q %q %q %q", req.Path, req.Frontend.SentPath, req.Params, req.Env)
	for {
		own := &flight{files: files, done: make(chan struct{})}
		other := fs.join(key, own)
		if other == nil {
			own.result, own.err = render()
			own.abandoned = own.err != nil && ctx.Err() != nil
			fs.land(key, own)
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

// join returns a flight with the same files as own, or else registers own.
//
// An archive's checksum covers file times and .git, so it cannot tell. Contents
// are digested only when all else is equal, and outside the lock.
func (fs *flights) join(key string, own *flight) *flight {
	var compared []*flight
	for {
		fs.mu.Lock()
		i := slices.IndexFunc(fs.running[key], func(f *flight) bool { return !slices.Contains(compared, f) })
		if i < 0 {
			if fs.running == nil {
				fs.running = map[string][]*flight{}
			}
			fs.running[key] = append(fs.running[key], own)
			fs.mu.Unlock()
			return nil
		}
		other := fs.running[key][i]
		fs.mu.Unlock()
		if digest := own.files.Digest(); digest != (repo.Digest{}) && digest == other.files.Digest() {
			return other
		}
		compared = append(compared, other)
	}
}

func (fs *flights) land(key string, own *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.running[key] = slices.DeleteFunc(fs.running[key], func(f *flight) bool { return f == own }); len(fs.running[key]) == 0 {
		delete(fs.running, key)
	}
	close(own.done)
}
