package mirror

import (
	"path"
	"sync"

	"github.com/slipway/slipway/internal/repo"
)

// Waking git for each small file takes longer than reading the file. So once a render has
// read a few files of a directory, the next files of that type there are read in one batch.
const (
	readsBeforeBatch = 3
	batchFiles       = 32
	// maxReadAhead bounds the bytes that wait to be used.
	maxReadAhead = 8 << 20
)

// readAhead holds the files that one request has read ahead.
type readAhead struct {
	mu sync.Mutex
	// reads counts by directory. blobs holds content that has not been checked, by object id.
	reads map[string]int
	blobs map[string][]byte
	size  int64
}

// content returns the object of a file or a link.
func (a *readAhead) content(n node) ([]byte, error) {
	r, err := openReader(n.owner.Dir)
	if err != nil {
		return nil, err
	}
	defer r.release()
	if data, found := a.take(r, n); found {
		return data, r.check("blob", n.ID, data)
	}
	return r.object("blob", n.ID)
}

func (a *readAhead) take(r *reader, n node) ([]byte, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reads == nil {
		a.reads, a.blobs = map[string]int{}, map[string][]byte{}
	}
	dir := path.Join(n.ownerPath, path.Dir(n.innerPath))
	a.reads[dir]++
	if _, found := a.blobs[n.ID]; !found && a.reads[dir] > readsBeforeBatch && a.size < maxReadAhead/2 {
		for id, data := range r.objects.ReadMany(a.batchFrom(n), maxReadAhead-a.size) {
			a.blobs[id] = data
			a.size += int64(len(data))
		}
	}
	data, found := a.blobs[n.ID]
	delete(a.blobs, n.ID)
	a.size -= int64(len(data))
	return data, found
}

// batchFrom returns the ids of n, and of the files with its extension that follow n in its directory.
func (a *readAhead) batchFrom(n node) []string {
	ids := []string{n.ID}
	for _, e := range n.laterSiblings[:min(len(n.laterSiblings), batchFiles)] {
		if _, isRead := a.blobs[e.ID]; !isRead && e.Info.Kind == repo.File && path.Ext(e.Name) == path.Ext(n.Name) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}
