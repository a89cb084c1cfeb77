package worker

import (
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
)

// shareAgain is how often an entry that is in use goes to Redis again, which may have lost it.
const shareAgain = time.Hour

// shared remembers which entries Redis was given lately.
type shared struct {
	mu    sync.Mutex
	since time.Time
	keys  map[cache.Key]bool
}

// set notes whether Redis has an entry, and returns what was known before.
func (s *shared) set(key cache.Key, has bool, memory time.Duration) (had bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > memory {
		s.since, s.keys = time.Now(), map[cache.Key]bool{}
	}
	had, s.keys[key] = s.keys[key], has
	return had
}

// share gives a result's entry to the other replicas. No reply waits for that.
func (pool *Pool) share(req render.Request, result *render.Result) {
	if pool.Redis == nil || !result.Stored {
		return
	}
	key, memory := req.Key(), min(shareAgain, pool.Redis.Lifetime()/2)
	if had := pool.shared.set(key, true, memory); result.FromRedis || had && result.Reused {
		return
	}
	req.Files = nil
	pool.background.Go(func() {
		c := claim{room: pool.room}
		defer c.release()
		if render.Share(req, render.Stores{Redis: pool.Redis, Admit: func(size int64) bool { return c.take(pool.life, size) }}) != nil {
			pool.shared.set(key, false, memory)
		}
	})
}
