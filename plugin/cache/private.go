package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Private makes a directory for this user alone under parent, and returns it.
// The parent may be shared, as /tmp is, and may hold the user's other files:
// slipway removes nothing outside the directory returned.
func Private(parent string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(parent, fmt.Sprintf("slipway-%d", os.Getuid())))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not a directory of this user's; remove it, or choose another place", dir)
	}
	if info.Mode().Perm() != 0o700 {
		// Kubernetes opens a volume up to the pod's fsGroup on each start.
		return dir, os.Chmod(dir, 0o700)
	}
	return dir, nil
}
