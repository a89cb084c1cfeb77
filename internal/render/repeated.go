package render

import (
	"bytes"
	"sync"

	"github.com/slipway/slipway/internal/cache"
)

// Repeated returns a function for Request.Repeated. Its first call records the
// request as the app's latest: on disk, and through background in Redis, if that is set.
//
// Argo CD does not tell a plugin of a hard refresh. But it caches manifests by commit,
// so it seldom asks twice for the same app and commit for any other reason.
func Repeated(req Request, redis *cache.Redis, background func(write func())) func() bool {
	req.Files = nil
	return sync.OnceValue(func() bool {
		if !req.Policy.Enforced {
			return false
		}
		key, identity := req.entryKey("latest request"), []byte(req.Identity())
		repeated := false
		if disk, err := Downloads(req.Policy); err == nil {
			repeated = bytes.Equal(disk.Get(key), identity)
			_ = disk.Put(key, identity) // A download reports a cache that cannot be written.
		}
		if redis == nil || repeated {
			return repeated
		}
		shared := redis.Store(nil)
		if bytes.Equal(shared.Get(key), identity) {
			return true
		}
		background(func() { _ = shared.Put(key, identity) }) // Redis reports a failure to its observer.
		return false
	})
}
