package cache

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

func (d Disk) entries(prefix Key) []fs.FileInfo {
	return slices.DeleteFunc(newestFirst(d.Dir), func(info fs.FileInfo) bool {
		name := info.Name()
		isBookkeeping := name == ledgerFile || strings.HasPrefix(name, lockPrefix) || strings.HasPrefix(name, partialPrefix)
		return isBookkeeping || !strings.HasPrefix(name, string(prefix))
	})
}

// Keys returns the keys that start with prefix, the most recently used first.
func (d Disk) Keys(prefix Key) (keys []Key) {
	for _, info := range d.entries(prefix) {
		keys = append(keys, Key(info.Name()))
	}
	return keys
}

// Usage counts the entries whose keys start with prefix.
func (d Disk) Usage(prefix Key) (u Usage) {
	for _, info := range d.entries(prefix) {
		u.Entries, u.Bytes = u.Entries+1, u.Bytes+onDisk(info.Size())
	}
	return u
}

// Clear removes the entries whose keys start with prefix, and counts them.
func (d Disk) Clear(prefix Key) (Usage, error) {
	u := d.Usage(prefix)
	for _, key := range d.Keys(prefix) {
		if err := os.Remove(d.path(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return u, err
		}
	}
	return u, nil
}
