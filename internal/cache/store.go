// Package cache stores renders and downloads by key, and holds scratch space.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Key names an entry.
type Key string

// NewKey digests its parts, keeping them apart.
func NewKey(parts ...string) Key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return Key(hex.EncodeToString(h.Sum(nil)))
}

// Store keeps data for as long as it has room. Processes may share one.
type Store interface {
	// Get returns what Put was last given for the key, or nil. A damaged entry is a miss.
	Get(key Key) []byte
	// Put may drop other entries, or this one, to stay within its size.
	Put(key Key, data []byte) error
}
