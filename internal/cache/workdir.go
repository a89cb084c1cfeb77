package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
)

// Argo CD may run init and never run generate, so these limit the number and the age of the results that wait.
const (
	maxWaiting = 256
	maxWait    = time.Hour
)

const (
	resultPrefix = "result-"
	runPrefix    = "run-"
	// ownerSuffix names the link from a result to the directory that it was made from.
	ownerSuffix = ".for"
)

// WorkDir hands a result from init to generate, and holds scratch space.
type WorkDir struct{ disk Disk }

// OpenWorkDir prepares the work directory under parent.
func OpenWorkDir(parent string) (WorkDir, error) {
	disk, err := OpenDisk(parent, "", 0)
	if err != nil {
		return WorkDir{}, fmt.Errorf("cannot use the work directory: %w", err)
	}
	return WorkDir{disk}, nil
}

// Leave keeps data for Get, for as long as the directory root exists.
func (w WorkDir) Leave(key Key, root string, data []byte) error {
	w.Sweep()
	if err := os.Symlink(root, w.disk.path(resultPrefix+key)+ownerSuffix); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return w.disk.Put(resultPrefix+key, data)
}

// Get returns what Leave kept, or nil.
func (w WorkDir) Get(key Key) []byte { return w.disk.Get(resultPrefix + key) }

// Discard removes what Leave kept.
func (w WorkDir) Discard(key Key) { removeResult(w.disk.path(resultPrefix + key)) }

func removeResult(name string) {
	_ = os.Remove(name) // The next sweep tries again.
	_ = os.Remove(name + ownerSuffix)
}

// Scratch makes a directory in the work directory under parent, and a function
// that removes it. If the process dies first, the next sweep does.
func Scratch(parent string) (dir string, remove func(), err error) {
	w, err := OpenWorkDir(parent)
	if err != nil {
		return "", nil, err
	}
	w.Sweep()
	for {
		dir, err = os.MkdirTemp(w.disk.Dir, runPrefix)
		if err != nil {
			return "", nil, err
		}
		held, err := lock(dir)
		if err == nil {
			_, err = os.Stat(dir)
			if err == nil {
				return dir, func() { removeLocked(dir, held) }, nil
			}
			held.Close()
		}
		// Another process may have swept it away before it was locked.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return "", nil, err
		}
	}
}

// IsUsable reports whether scratch space is still there, with the mode that it was given.
func IsUsable(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode().Perm()&0o700 == 0o700
}

// CheckWritable returns an error unless a render could write in the work directory under parent.
func CheckWritable(parent string) error {
	dir, remove, err := Scratch(parent)
	if err == nil {
		defer remove()
		err = os.WriteFile(filepath.Join(dir, "probe"), []byte("probe"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the work directory: %w", err)
	}
	return nil
}

// Spill is scratch space for a long-running process, during whose life something else may remove the directory.
type Spill struct {
	Parent string

	mu     sync.Mutex
	dir    string
	remove func()
}

// Dir returns the directory, which it makes again if someone has removed it or changed its mode.
func (s *Spill) Dir() (dir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if IsUsable(s.dir) {
		return s.dir, nil
	}
	s.close()
	s.dir, s.remove, err = Scratch(s.Parent)
	return s.dir, err
}

// Close removes the directory.
func (s *Spill) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close()
}

func (s *Spill) close() {
	if s.remove != nil {
		s.remove()
	}
}

// lock marks dir as in use until the file is closed, or the process dies.
func lock(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func removeLocked(dir string, held *os.File) {
	_ = sandbox.RemoveAll(dir) // The next sweep tries again.
	held.Close()
}

// Sweep removes scratch directories that no process has locked, and results that are
// too old, too many, or made from a directory that no longer exists.
func (w WorkDir) Sweep() {
	waiting := 0
	for _, info := range newestFirst(w.disk.Dir) {
		name := filepath.Join(w.disk.Dir, info.Name())
		switch {
		case strings.HasPrefix(info.Name(), runPrefix):
			if held, err := lock(name); err == nil {
				removeLocked(name, held)
			}
		case !strings.HasPrefix(info.Name(), resultPrefix) && !strings.HasPrefix(info.Name(), partialPrefix):
		case time.Since(info.ModTime()) > maxWait:
			removeResult(name)
		case strings.HasSuffix(name, ownerSuffix):
			if _, err := os.Stat(name); err != nil {
				removeResult(strings.TrimSuffix(name, ownerSuffix))
			}
		case strings.HasPrefix(info.Name(), resultPrefix):
			waiting++
			if waiting > maxWaiting {
				removeResult(name)
			}
		}
	}
}
