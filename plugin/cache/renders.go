package cache

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A key keeps its two latest entries, so that comparing two revisions of an app
// does not push each one out in turn.
var slots = [2]string{"", ".before"}

const (
	// ledgerFile holds an upper bound on the cache's size, and is its lock.
	ledgerFile = "ledger"
	blockSize  = 4096
)

// Renders is the render cache. Several processes may share one.
type Renders struct {
	dir  string
	size int64
}

// OpenRenders prepares a cache of at most size bytes under parent.
func OpenRenders(parent string, size int64) (Renders, error) {
	dir, err := Private(parent)
	if err != nil {
		return Renders{}, err
	}
	r := Renders{filepath.Join(dir, "renders"), size}
	return r, os.MkdirAll(r.dir, 0o700)
}

// Get returns an entry whose render would read just the same again, or nil.
func Get[T any](r Renders, key Key, now Now) *Entry[T] {
	for _, slot := range slots {
		name := filepath.Join(r.dir, string(key)+slot)
		if e := readEntry[T](name, key); e != nil && e.holds(now) {
			_ = os.Chtimes(name, time.Time{}, time.Now()) // It only decides what is evicted first.
			return e
		}
	}
	return nil
}

// Put adds an entry, evicting the least recently used to make room.
func Put[T any](r Renders, key Key, e Entry[T]) error {
	data, err := encodeEntry(key, e)
	size := onDisk(int64(len(data)))
	if err != nil || size > r.size/2 {
		return err
	}
	ledger, err := os.OpenFile(filepath.Join(r.dir, ledgerFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer ledger.Close()
	if err := syscall.Flock(int(ledger.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	// The ledger spares listing the directory for each entry. It is raised
	// before the write, so a crash leaves it too high, never too low.
	var used int64
	if binary.Read(ledger, binary.BigEndian, &used) != nil || used < 0 || used > r.size-size {
		used = r.evict(r.size*9/10 - size)
	}
	if _, err := ledger.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(used+size)), 0); err != nil {
		return err
	}
	name := filepath.Join(r.dir, string(key))
	_ = os.Rename(name+slots[0], name+slots[1]) // There may be no earlier entry.
	return publish(name+slots[0], data)
}

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// evict keeps the newest entries that fit in room, and returns their size.
func (r Renders) evict(room int64) (used int64) {
	entries, _ := os.ReadDir(r.dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && e.Name() != ledgerFile {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, newestFirst)
	for _, info := range files {
		size := onDisk(info.Size())
		if room -= size; room >= 0 || os.Remove(filepath.Join(r.dir, info.Name())) != nil {
			used += size
		}
	}
	return used
}

func newestFirst(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
