package mirror

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/sandbox"
)

// clone is a bare repository on disk.
type clone struct {
	remote *remote
	dir    string

	// commits holds what has been fetched, by the revision that was asked for.
	commits map[string]*commit
	size    int64
	// users counts the leases, and the fetch that is writing. A replaced clone is removed when its last user is done.
	users int
}

// A clone has two references for each revision, which keep its objects when the clone is compacted.
const (
	commitRefs = "refs/commits/"
	// treeRefs are only for commits whose files a checkout converts.
	treeRefs = "refs/trees/"
)

// cloneConfig keeps each git process small. It also turns off syncing, as no clone is read after a restart.
const cloneConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = none
	looseCompression = 1
	bigFileThreshold = 16m
	deltaBaseCacheLimit = 8m
	packedGitLimit = 32m
	packedGitWindowSize = 4m
[pack]
	threads = 1
	windowMemory = 32m
	deltaCacheSize = 8m
[repack]
	writeBitmaps = false
`

// gitIn runs git in a clone, with none of the machine's settings. Like the repo-server's Git, it leaves line endings alone.
func gitIn(dir string) git.Runner {
	return git.Runner{Dir: "/", Env: []string{
		"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + dir, "HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C",
	}}
}

// run puts git's own message into the error, without the path of the clone.
func (c *clone) run(ctx context.Context, runner git.Runner, input string, args ...string) (string, error) {
	runner.Stdin = strings.NewReader(input)
	out, err := runner.Run(ctx, args...)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if failed, ok := errors.AsType[git.Error](err); ok {
		return "", fmt.Errorf("git %s: %w: %.400s", args[0], err, strings.TrimSpace(strings.ReplaceAll(failed.Log, c.dir, "…")))
	}
	return out, err
}

// newClone returns an empty clone, with the caller as its user. It is not yet the remote's clone.
func (s *Store) newClone(ctx context.Context, r *remote) (*clone, error) {
	parent, err := s.dir.Dir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "mirror-")
	if err != nil {
		return nil, err
	}
	c := &clone{remote: r, dir: dir, commits: map[string]*commit{}, users: 1}
	_, err = c.run(ctx, gitIn(dir), "", "init", "--quiet", "--bare", "--template=")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "config"), []byte(cloneConfig), 0o600)
	}
	if err != nil {
		_ = sandbox.RemoveAll(dir) // If this fails, Store.Close removes the directory.
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clones[c] = true
	return c, nil
}

// removeLeftovers removes the locks and partial packs of a git process that failed or was killed.
// It ignores errors: the next fetch replaces a clone that is unusable.
func (c *clone) removeLeftovers() {
	_ = filepath.WalkDir(c.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (strings.HasPrefix(entry.Name(), "tmp_") || filepath.Ext(name) == ".lock" || filepath.Ext(name) == ".keep") {
			_ = os.Remove(name)
		}
		return nil
	})
}

// measure returns the disk space that the clone takes.
func (c *clone) measure() (size int64) {
	const blockSize = 4096
	_ = filepath.WalkDir(c.dir, func(_ string, entry fs.DirEntry, err error) error { // Git may remove a file meanwhile.
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += (info.Size() + blockSize - 1) / blockSize * blockSize
		}
		return nil
	})
	return size
}
