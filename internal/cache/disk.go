package cache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	// ledgerFile holds an upper bound on the store's size. A process locks this file while it reserves space.
	ledgerFile = "ledger"
	// partialPrefix starts the name of a file that is still being written.
	partialPrefix = "partial-"
	lockPrefix    = "lock-"
	blockSize     = 4096
)

// Disk is a Store in a directory, with a file for each entry.
type Disk struct {
	Dir   string
	Admit Admit
	// size is the most bytes that the store may take on disk. Zero means no limit.
	size int64
}

// OpenDisk prepares the store called name, in the user's own directory under parent.
func OpenDisk(parent, name string, size int64) (Disk, error) {
	dir, err := private(parent)
	if err != nil {
		return Disk{}, err
	}
	d := Disk{Dir: filepath.Join(dir, name), size: size}
	return d, os.MkdirAll(d.Dir, 0o700)
}

func (d Disk) path(key Key) string { return filepath.Join(d.Dir, string(key)) }

// checksum covers the key, so that a file under the wrong name is damaged too.
func checksum(key Key, data []byte) []byte {
	h := sha256.New()
	h.Write([]byte(key))
	h.Write(data)
	return h.Sum(nil)
}

// Get implements Store.
func (d Disk) Get(key Key) []byte {
	if info, err := os.Stat(d.path(key)); err != nil || d.Admit.refuses(info.Size()) {
		return nil
	}
	file, err := os.ReadFile(d.path(key))
	if err != nil {
		return nil
	}
	if len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], checksum(key, file[sha256.Size:])) {
		_ = os.Remove(d.path(key)) // It may be gone already.
		return nil
	}
	d.Touch(key)
	return file[sha256.Size:]
}

// Touch marks an entry as used, which delays its eviction, and reports whether it exists.
func (d Disk) Touch(key Key) bool { return os.Chtimes(d.path(key), time.Time{}, time.Now()) == nil }

// Lock waits until no other process holds the lock for key, and takes it.
// The lock only keeps two processes from doing the same work: writes are safe without it.
func (d Disk) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	file, err := os.OpenFile(d.path(lockPrefix+key), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			file.Close()
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return func() { file.Close() }, nil
}

// Put implements Store. The file appears whole or not at all. It is not synced:
// after a crash, the checksum turns a torn file into a miss.
func (d Disk) Put(key Key, data []byte) error {
	if d.size > 0 {
		size := onDisk(int64(sha256.Size + len(data)))
		if size > d.size/2 {
			return nil
		}
		if err := d.reserve(size); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(d.Dir, partialPrefix)
	if err != nil {
		return err
	}
	_, sumErr := file.Write(checksum(key, data))
	_, dataErr := file.Write(data)
	err = errors.Join(sumErr, dataErr, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), d.path(key))
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The first error is the one to report.
	}
	return err
}

// reserve counts size bytes as used, and evicts entries if the store would be too large.
// The ledger keeps the total, so that the directory need not be listed for each write.
// The total is raised before the write, so a crash leaves it too high, never too low.
func (d Disk) reserve(size int64) error {
	ledger, err := os.OpenFile(filepath.Join(d.Dir, ledgerFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()
	if err := syscall.Flock(int(ledger.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	var used int64
	if binary.Read(ledger, binary.BigEndian, &used) != nil || used < 0 || used > d.size-size {
		used = d.evict(d.size*9/10 - size)
	}
	_, err = ledger.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(used+size)), 0)
	return err
}

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// evict keeps the most recently used entries that fit in budget bytes, and returns their size.
func (d Disk) evict(budget int64) (used int64) {
	for _, info := range newestFirst(d.Dir) {
		if info.Name() == ledgerFile {
			continue
		}
		size := onDisk(info.Size())
		budget -= size
		if budget >= 0 || os.Remove(filepath.Join(d.Dir, info.Name())) != nil {
			used += size
		}
	}
	return used
}

func newestFirst(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// OwnDir returns this user's directory under parent, which may not exist.
func OwnDir(parent string) string {
	return filepath.Join(cmp.Or(parent, os.TempDir()), fmt.Sprintf("slipway-%d", os.Getuid()))
}

// private makes a directory for this user alone under parent, and returns it.
// The parent may be shared, as the default /tmp is, and may hold the user's other files:
// slipway removes nothing outside the directory returned.
func private(parent string) (string, error) {
	dir, err := filepath.Abs(OwnDir(parent))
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
