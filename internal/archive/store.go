package archive

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/slipway/slipway/internal/repo"
)

// Store holds the contents of snapshots: in memory while all of them together
// fit a budget, and past that on disk, in files that have no name and so
// cannot be left behind.
type Store struct {
	// Dir returns where contents spill to. The default is os.TempDir.
	Dir func() (string, error)
	// Budget is the most bytes to hold in memory.
	Budget int64

	held atomic.Int64
}

// Held returns the bytes now held in memory.
func (st *Store) Held() int64 { return st.held.Load() }

// content is the io.Writer for one snapshot's files.
type content struct {
	store    *Store
	file     *os.File
	inMemory bool
	held     int64
}

func (st *Store) newContent() (*content, error) {
	c := &content{store: st}
	var err error
	c.file, err = memoryFile()
	if err == nil {
		c.inMemory = true
		return c, nil
	}
	c.file, err = st.diskFile()
	return c, storeError(err)
}

func (st *Store) diskFile() (_ *os.File, err error) {
	var dir string
	if st.Dir != nil {
		dir, err = st.Dir()
		if err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(dir, "archive-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (c *content) Write(p []byte) (int, error) {
	if c.inMemory {
		c.held += int64(len(p))
		if c.store.held.Add(int64(len(p))) > c.store.Budget {
			if err := c.spill(); err != nil {
				return 0, storeError(err)
			}
		}
	}
	n, err := c.file.Write(p)
	return n, storeError(err)
}

func (c *content) spill() error {
	disk, err := c.store.diskFile()
	if err != nil {
		return err
	}
	memory := c.file
	defer memory.Close()
	c.file, c.inMemory = disk, false
	defer c.release()
	_, err = memory.Seek(0, io.SeekStart)
	_, copyErr := io.Copy(disk, memory)
	return errors.Join(err, copyErr)
}

func (c *content) release() {
	c.store.held.Add(-c.held)
	c.held = 0
}

func storeError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot be kept in the work directory: %w", repo.Cause(err))
	}
	return nil
}
