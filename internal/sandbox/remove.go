package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll removes a directory even if a build made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what still fails.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
