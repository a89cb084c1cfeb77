package render

import (
	"cmp"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/policy"
)

// Renders opens the render cache on disk.
func Renders(p policy.Policy) (cache.Disk, error) {
	return cache.OpenDisk(p.CacheDir, "renders", int64(p.CacheSize))
}

// Downloads opens the download cache.
func Downloads(p policy.Policy) (cache.Disk, error) {
	return cache.OpenDisk(p.CacheDir, "downloads", int64(p.DownloadCacheSize))
}

// Clear empties both caches, and returns what it removed. Given an app, it removes only
// that app's renders. Apps share downloads, so the downloads stay, but are checked again.
func Clear(p policy.Policy, app string) (renders, downloads cache.Usage, err error) {
	rendered, rendersErr := Renders(p)
	downloaded, downloadsErr := Downloads(p)
	if err := cmp.Or(rendersErr, downloadsErr); err != nil {
		return renders, downloads, err
	}
	if app == "" {
		downloads, downloadsErr = downloaded.Clear("")
	} else {
		downloadsErr = fetch.Recheck(downloaded)
	}
	renders, rendersErr = rendered.Clear(cache.AppPrefix(app))
	return renders, downloads, cmp.Or(rendersErr, downloadsErr)
}
