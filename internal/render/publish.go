package render

import (
	"sync"
	"time"

	"github.com/slipway/slipway/internal/cache"
)

// republishInterval is how often an entry that is in use is written to Redis again.
const republishInterval = time.Hour

// Published remembers which entries Redis was given lately. The zero value is ready to use.
type Published struct {
	mu    sync.Mutex
	since time.Time
	keys  map[cache.Key]bool
}

// swap records whether Redis has an entry, and returns what was recorded before. All
// records are dropped after maxAge. A nil Published assumes that Redis has every entry.
func (p *Published) swap(key cache.Key, inRedis bool, maxAge time.Duration) (wasInRedis bool) {
	if p == nil {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.since) > maxAge {
		p.since, p.keys = time.Now(), map[cache.Key]bool{}
	}
	wasInRedis = p.keys[key]
	p.keys[key] = inRedis
	return wasInRedis
}

// publish copies a result's entry from the disk to Redis, unless Redis is known to have it.
func (c Caches) publish(req Request, result *Result) {
	if c.Redis == nil || !result.Stored {
		return
	}
	key, rules := req.entryKey(latestRender), req.App.Policy
	maxAge := min(republishInterval, c.Redis.Lifetime()/2)
	wasInRedis := c.Published.swap(key, true, maxAge)
	if result.FromRedis || result.Reused && wasInRedis {
		return
	}
	c.inBackground(func(admit cache.Admit) {
		disk, err := Renders(rules)
		if err == nil {
			disk.Admit = admit
			err = copyEntry(key, disk, c.Redis.Store(nil))
		}
		if err != nil {
			c.Published.swap(key, false, maxAge) // The next request tries again.
		}
	})
}

func copyEntry(key cache.Key, from, to cache.Store) error {
	data := from.Get(key)
	if data == nil {
		return nil
	}
	return to.Put(key, data)
}
