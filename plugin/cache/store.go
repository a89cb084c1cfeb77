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
	Reads  []repo.Read
	Vars   map[string]string
	Result T
}

// holds reports whether a render of tree would read just what this one did.
func (e *Entry[T]) holds(tree repo.Tree, vars map[string]string) bool {
	return generators.NewEnv(vars).Agrees(e.Vars) && repo.Unchanged(tree, e.Reads)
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
