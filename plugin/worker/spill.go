package worker

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"os"

	"github.com/slipway/slipway/internal/render"
)

// Spilled is a result that waits on disk for reply memory, so that its worker is
// free for other renders. It may hold decrypted data, so the file is encrypted,
// with a key that is only in memory.
type Spilled struct {
	Path string
	Key  [32]byte
	// Size is the size of the result's manifests.
	Size int64

	// file is open in the parent.
	file *os.File
}

func (s *Spilled) stream() cipher.Stream {
	block, _ := aes.NewCipher(s.Key[:]) // The key has a valid size.
	// Each key encrypts one file, so the counter may start at zero.
	return cipher.NewCTR(block, make([]byte, aes.BlockSize))
}

// spill writes a result into dir, in the worker.
func spill(result *render.Result, dir string) (*Spilled, error) {
	file, err := os.CreateTemp(dir, "reply-")
	if err != nil {
		return nil, spillError(err)
	}
	s := &Spilled{Path: file.Name(), Size: result.Size()}
	_, _ = rand.Read(s.Key[:]) // It never fails.
	err = gob.NewEncoder(cipher.StreamWriter{S: s.stream(), W: file}).Encode(result)
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(s.Path) // The first error is the one to report.
		return nil, spillError(err)
	}
	return s, nil
}

// open takes the file over from the worker, whose directory may be removed at any time after.
func (s *Spilled) open() (err error) {
	s.file, err = os.Open(s.Path)
	_ = os.Remove(s.Path) // Otherwise it goes with the worker's directory.
	return spillError(err)
}

// Close frees the file.
func (s *Spilled) Close() { s.file.Close() }

// Read returns the result.
func (s *Spilled) Read() (result *render.Result, err error) {
	err = gob.NewDecoder(bufio.NewReader(cipher.StreamReader{S: s.stream(), R: s.file})).Decode(&result)
	return result, spillError(err)
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep a large result in the work directory: %w", err)
}
