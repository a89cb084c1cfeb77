package render

import (
	"bytes"
	"context"
	"sync"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
)

// Caches answers requests from the disk and from Redis, ahead of a render that runs
// under limits or in another process. The zero value uses only the disk, and defers nothing.
type Caches struct {
	// Redis, if set, is asked after the disk, and is given each new result.
	Redis *cache.Redis
	// Published, if set, lets a long-running process give Redis an entry again, in case Redis has lost it.
	Published *Published
	// Admit, if set, is asked before an entry is read into memory.
	Admit cache.Admit
	// AfterReply, if set, is given work to do after the result has been handed over, and before its memory is freed.
	AfterReply func(work func())
	// Background, if set, runs writes to Redis, for which no result has to wait. Each write gets an Admit of its own.
	Background func(write func(cache.Admit))
}

// Render returns a cached result, or else calls render and shares its result with the other replicas.
// The function must end in a call of Run, which stores the result on disk.
func (c Caches) Render(ctx context.Context, req Request, render func(context.Context, Request) (*Result, error)) (*Result, error) {
	req.Host.Repeated = c.repeated(req)
	result, isMiss := c.finished(req)
	if result == nil {
		req.Host.CacheChecked = isMiss
		var err error
		result, err = render(ctx, req)
		if err != nil {
			return nil, err
		}
	}
	c.publish(req, result)
	return result, nil
}

// finished returns a cached result that needs no more work, or nil. It neither parses the
// repository's files nor uses the network, so it needs no limits on time and memory.
// isMiss means that Run would find nothing in the cache either.
func (c Caches) finished(req Request) (result *Result, isMiss bool) {
	w, err := open(req)
	if err != nil {
		return nil, false // Run reports the error.
	}
	defer w.close()
	needsNetwork := false
	d, found := w.find(c, func([]fetch.Resolution) bool {
		needsNetwork = true
		return false
	})
	if !found {
		return nil, !needsNetwork
	}
	if d.Post.pending() {
		return nil, false
	}
	w.discardInit()
	return &d.Result, false
}

// repeated returns the function for Host.Repeated. Its first call records the
// request as the app's latest, on disk and in Redis.
//
// Argo CD does not tell a plugin of a hard refresh. But it caches manifests by commit,
// so it seldom asks twice for the same app and commit for any other reason.
func (c Caches) repeated(req Request) func() bool {
	req.Files.Tree = nil // The function may outlive the request, and must not keep its files in memory.
	return sync.OnceValue(func() bool {
		if !req.App.Policy.Enforced {
			return false
		}
		key, identity := req.entryKey(latestRequest), []byte(req.Identity())
		repeated := false
		if disk, err := Downloads(req.App.Policy); err == nil {
			repeated = bytes.Equal(disk.Get(key), identity)
			_ = disk.Put(key, identity) // The download reports a cache that cannot be written.
		}
		if c.Redis == nil || repeated {
			return repeated
		}
		redis := c.Redis.Store(nil)
		if bytes.Equal(redis.Get(key), identity) {
			return true
		}
		c.inBackground(func(cache.Admit) {
			_ = redis.Put(key, identity) // Redis reports a failure to its observer.
		})
		return false
	})
}

func (c Caches) inBackground(write func(cache.Admit)) {
	if c.Background == nil {
		write(nil)
		return
	}
	c.Background(write)
}
