package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
)

// What a work directory keeps for a generate that may never come.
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
type WorkDir string

// OpenWorkDir prepares the work directory under parent.
func OpenWorkDir(parent string) (WorkDir, error) {
	dir, err := Private(parent)
	return WorkDir(dir), err
}

func (w WorkDir) result(key Key) string { return filepath.Join(string(w), resultPrefix+string(key)) }

// Leave keeps e for Left, for as long as the directory root exists.
func Leave[T any](w WorkDir, key Key, root string, e Entry[T]) error {
	data, err := encodeEntry(key, e)
	if err != nil {
		return err
	}
	if err := os.Symlink(root, w.result(key)+ownerSuffix); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return publish(w.result(key), data)
}

// Left returns what Leave kept, if it still holds.
func Left[T any](w WorkDir, key Key, now Now) *Entry[T] {
	e := readEntry[T](w.result(key), key)
	if e == nil || !e.holds(now) {
		return nil
	}
	return e
}

// Discard removes what Leave kept.
func (w WorkDir) Discard(key Key) { removeResult(w.result(key)) }

func removeResult(name string) {
	_ = os.Remove(name) // The next sweep tries again.
	_ = os.Remove(name + ownerSuffix)
}

// Scratch makes a directory, and a function that removes it. If the process
// dies first, the next Sweep does.
func (w WorkDir) Scratch() (dir string, remove func(), err error) {
	for {
		if dir, err = os.MkdirTemp(string(w), runPrefix); err != nil {
			return "", nil, err
		}
		held, err := lock(dir)
		if err == nil {
			if _, err = os.Stat(dir); err == nil {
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

// Sweep removes scratch space that nobody holds, and results that nobody will take.
func (w WorkDir) Sweep() {
	entries, _ := os.ReadDir(string(w))
	var waiting []fs.FileInfo
	for _, e := range entries {
		name := filepath.Join(string(w), e.Name())
		info, err := e.Info()
		switch {
		case err != nil:
		case strings.HasPrefix(e.Name(), runPrefix):
			if held, err := lock(name); err == nil {
				removeLocked(name, held)
			}
		case !strings.HasPrefix(e.Name(), resultPrefix) && !strings.HasPrefix(e.Name(), partialPrefix):
		case time.Since(info.ModTime()) > maxWait:
			removeResult(name)
		case strings.HasSuffix(name, ownerSuffix):
			if _, err := os.Stat(name); err != nil {
				removeResult(strings.TrimSuffix(name, ownerSuffix))
			}
		case strings.HasPrefix(e.Name(), resultPrefix):
			waiting = append(waiting, info)
		}
	}
	slices.SortFunc(waiting, newestFirst)
	for _, info := range waiting[min(len(waiting), maxWaiting):] {
		removeResult(filepath.Join(string(w), info.Name()))
	}
}
