// Package cache keeps the results of renders with a record of what each one
// read, and gives one back only while all of that is unchanged.
// It is not a public API.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// Key stands for all that is known of a render before it starts.
type Key string

// NewKey digests its parts, keeping them apart.
func NewKey(parts ...string) Key {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return Key(hex.EncodeToString(h.Sum(nil)))
}

// Entry is a result with what the render read to make it.
type Entry[T any] struct {
	Reads []repo.Read
	Vars  map[string]string
	// Scope is that of the render's downloads, if it had any, and Moving is what
	// those that are not pinned resolved to.
	Scope  string
	Moving []fetch.Resolution
	Result T
}

// Now is the input that an Entry is compared with.
type Now struct {
	Tree repo.Tree
	Vars map[string]string
	// SameRemote is asked last, and only about a render that fetched.
	SameRemote func(scope string, moving []fetch.Resolution) bool
}

// holds reports whether a render now would read just what this one did.
func (e *Entry[T]) holds(now Now) bool {
	return generators.NewEnv(now.Vars).Agrees(e.Vars) && repo.Unchanged(now.Tree, e.Reads) && (e.Scope == "" || now.SameRemote(e.Scope, e.Moving))
}

// checksum covers the key, so that a file under the wrong name is damaged too.
func checksum(key Key, body []byte) []byte {
	h := sha256.New()
	h.Write([]byte(key))
	h.Write(body)
	return h.Sum(nil)
}

// readEntry returns nil for a file that is missing, damaged or of another format.
func readEntry[T any](name string, key Key) *Entry[T] {
	data, err := os.ReadFile(name)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], checksum(key, data[sha256.Size:])) {
		return nil
	}
	var e Entry[T]
	if gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(&e) != nil {
		return nil
	}
	return &e
}

func encodeEntry[T any](key Key, e Entry[T]) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, sha256.Size))
	if err := gob.NewEncoder(buf).Encode(e); err != nil {
		return nil, err
	}
	data := buf.Bytes()
	copy(data, checksum(key, data[sha256.Size:]))
	return data, nil
}

// partialPrefix starts the name of a file that is still being written.
const partialPrefix = "partial-"

// publish makes name appear whole or not at all. It does not sync: after a
// crash the checksum turns a torn file into a miss.
func publish(name string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(name), partialPrefix)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The first error is the one to report.
	}
	return err
}
