package fetch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
)

// The download cache holds blobs, which are named by their content, and notes.
// A blob is reached only through a note, and notes are kept apart by Scope.

const notePrefix = "note-"

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func blobKey(digest string) cache.Key { return cache.Key("blob-" + digest) }

func (f *Fetcher) key(ref Ref) cache.Key {
	return notePrefix + cache.NewKey(f.Access.Scope(), fmt.Sprintf("%#v", ref))
}

// readNote returns the zero note unless it is whole and its blob is there.
func (f *Fetcher) readNote(ref Ref) (n note) {
	if json.Unmarshal(f.Store.Get(f.key(ref)), &n) != nil || !f.Store.Touch(blobKey(n.Blob)) {
		return note{}
	}
	return n
}

func (f *Fetcher) writeNote(ref Ref, n note) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return storeError(f.Store.Put(f.key(ref), data))
}

func (f *Fetcher) readBlob(digest string) ([]byte, error) {
	if data := f.Store.Get(blobKey(digest)); data != nil {
		return data, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if data, ok := f.tooLarge[digest]; ok {
		return data, nil
	}
	return nil, errors.New("its copy in the download cache is damaged")
}

// writeBlob stores what fill writes, and returns a note that resolves to its digest.
func (f *Fetcher) writeBlob(fill func(io.Writer) error) (note, error) {
	var data bytes.Buffer
	if err := fill(limit.NewMeter("the download", f.MaxDownload, limit.DownloadVariable, func(error) {}).Into(&data)); err != nil {
		return note{}, err
	}
	sum := digest(data.Bytes())
	err := f.Store.Put(blobKey(sum), data.Bytes())
	if !f.Store.Touch(blobKey(sum)) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.tooLarge == nil {
			f.tooLarge = map[string][]byte{}
		}
		f.tooLarge[sum] = data.Bytes()
	}
	return note{Resolved: sum, Blob: sum}, storeError(err)
}

func (f *Fetcher) writeBytes(data []byte) (note, error) {
	return f.writeBlob(func(w io.Writer) error { _, err := w.Write(data); return err })
}

// Recheck has every download that can move checked before its next use.
func Recheck(store cache.Disk) error {
	for _, key := range store.Keys(notePrefix) {
		var n note
		if json.Unmarshal(store.Get(key), &n) != nil || n.Pinned {
			continue
		}
		data, err := json.Marshal(n.unchecked())
		if err := cmp.Or(err, store.Put(key, data)); err != nil {
			return err
		}
	}
	_, err := store.Clear(failurePrefix)
	return err
}

func storeError(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the download cache: %w", failed.Err)
	}
	return err
}
