// Package cache stores renders and downloads by key, and holds scratch space.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Key names an entry.
type Key string

// NewKey hashes its parts, each with its length, so that moving text from one part to the next changes the key.
func NewKey(parts ...string) Key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return Key(hex.EncodeToString(h.Sum(nil)))
}

// Of marks a key as an app's, so that the app's entries can be cleared.
func (k Key) Of(app string) Key { return AppPrefix(app) + k }

// AppPrefix returns the prefix of all of an app's keys. For an empty name it is empty, and so matches every key.
func AppPrefix(app string) Key {
	if app == "" {
		return ""
	}
	return NewKey(app)[:16] + "-"
}

// Admit is asked before an entry is read into memory. If it returns false, the read is a miss.
type Admit func(size int64) bool

func (a Admit) refuses(size int64) bool { return a != nil && !a(size) }

// Usage is how much a store holds.
type Usage struct{ Entries, Bytes int64 }

// Store keeps data for as long as it has room. Processes may share one.
type Store interface {
	// Get returns what Put was last given for the key, or nil. A damaged entry is a miss.
	Get(key Key) []byte
	// Put may drop other entries, or this one, to stay within its size.
	Put(key Key, data []byte) error
}
