package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/repo"
)

// Store is the download cache, which processes share. Blobs are named by their
// content, and are reached only through notes, which are kept apart by Scope.
type Store struct {
	Dir string
	// Size bounds the whole cache, and MaxDownload one blob. Zero is no bound.
	Size, MaxDownload limit.Size
}

// inUse protects from eviction what a running render may be about to read.
const inUse = time.Minute

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s Store) path(kind, name string) string { return filepath.Join(s.Dir, kind+"-"+name) }

// readNote returns the zero note unless it is whole and its blob is there.
func (s Store) readNote(key string) note {
	data, _ := os.ReadFile(s.path("note", key))
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	var n note
	if string(sum) != digest(append([]byte(key), body...)) || json.Unmarshal(body, &n) != nil {
		return note{}
	}
	if now := time.Now(); os.Chtimes(s.path("blob", n.Blob), now, now) != nil || os.Chtimes(s.path("note", key), now, now) != nil {
		return note{}
	}
	return n
}

func (s Store) writeNote(key string, n note) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	text := digest(append([]byte(key), body...)) + "\n" + string(body)
	return s.write(func(w io.Writer) (string, error) {
		_, err := io.WriteString(w, text)
		return s.path("note", key), err
	})
}

func (s Store) readBlob(name string) ([]byte, error) {
	data, err := os.ReadFile(s.path("blob", name))
	if err != nil || digest(data) != name {
		_ = os.Remove(s.path("blob", name)) // It may be gone already.
		return nil, errors.New("its copy in the download cache is damaged")
	}
	return data, nil
}

// writeBlob stores what fill writes, and returns a note that resolves to its digest.
func (s Store) writeBlob(fill func(io.Writer) error) (n note, err error) {
	err = s.write(func(w io.Writer) (string, error) {
		sum := sha256.New()
		err := fill(&capped{io.MultiWriter(w, sum), s.MaxDownload, 0})
		n.Blob = hex.EncodeToString(sum.Sum(nil))
		n.Resolved = n.Blob
		return s.path("blob", n.Blob), err
	})
	if err == nil {
		s.evict()
	}
	return n, err
}

func (s Store) writeBytes(data []byte) (note, error) {
	return s.writeBlob(func(w io.Writer) error { _, err := w.Write(data); return err })
}

// write makes a file appear whole or not at all, under the name that fill returns.
func (s Store) write(fill func(io.Writer) (name string, err error)) error {
	file, err := os.CreateTemp(s.Dir, "partial-")
	if err == nil {
		defer os.Remove(file.Name())
		var name string
		name, err = fill(file)
		if err = errors.Join(err, file.Close()); err == nil {
			err = os.Rename(file.Name(), name)
		}
	}
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return fmt.Errorf("cannot write to the download cache: %w", repo.Cause(err))
	}
	return err
}

type capped struct {
	to         io.Writer
	most, used limit.Size
}

func (c *capped) Write(p []byte) (int, error) {
	if c.used += limit.Size(len(p)); limit.Over(c.used, c.most) {
		return 0, limit.Exceeded("the download", c.most, limit.DownloadVariable)
	}
	return c.to.Write(p)
}

func (s Store) evict() {
	entries, _ := os.ReadDir(s.Dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var used limit.Size
	for _, info := range files {
		used += limit.Size(max(info.Size(), 4096))
		age := time.Since(info.ModTime())
		if limit.Over(used, s.Size) && age > inUse || strings.HasPrefix(info.Name(), "partial-") && age > time.Hour {
			_ = os.Remove(filepath.Join(s.Dir, info.Name())) // The next download tries again.
		}
	}
}

// lock waits its turn for key. It only saves work: writes are safe without it.
func (s Store) lock(ctx context.Context, key string) (unlock func(), err error) {
	file, err := os.OpenFile(s.path("lock", key), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write to the download cache: %w", repo.Cause(err))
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
