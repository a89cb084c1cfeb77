package mirror

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/internal/git"
)

// readerIdleTime is how long a reader's git process outlives its last read. Requests come in bursts, after a commit.
const readerIdleTime = 2 * time.Second

// maxCachedEntries bounds a reader's parsed trees to about 15 MB.
const maxCachedEntries = 100_000

// emptyTree is the id of a tree with no entries. A checkout makes no directory for it.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// reader reads one clone for all the requests of this process.
type reader struct {
	dir     string
	objects *git.Objects
	// users and idle are guarded by the lock of readers.
	users int
	idle  *time.Timer

	mu sync.Mutex
	// trees holds parsed trees by id, each sorted by name. Commits share most of their trees.
	trees         map[string][]git.TreeEntry
	cachedEntries int
}

var readers = struct {
	sync.Mutex
	byDir map[string]*reader
}{byDir: map[string]*reader{}}

// openReader returns the reader of a clone. Release it after each use.
func openReader(dir string) (*reader, error) {
	readers.Lock()
	defer readers.Unlock()
	r := readers.byDir[dir]
	if r == nil {
		objects, err := gitIn(dir).StartObjects()
		if err != nil {
			return nil, &ReadError{Text: "cannot start git to read the mirror: " + err.Error()}
		}
		r = &reader{dir: dir, objects: objects, trees: map[string][]git.TreeEntry{}}
		r.idle = time.AfterFunc(readerIdleTime, r.closeIfUnused)
		readers.byDir[dir] = r
	}
	r.users++
	return r, nil
}

func (r *reader) release() {
	readers.Lock()
	defer readers.Unlock()
	r.users--
	r.idle.Reset(readerIdleTime)
}

func (r *reader) closeIfUnused() {
	readers.Lock()
	defer readers.Unlock()
	if r.users == 0 {
		r.close()
	}
}

// close needs the lock of readers.
func (r *reader) close() {
	if readers.byDir[r.dir] == r {
		delete(readers.byDir, r.dir)
		r.objects.Close()
	}
}

func (r *reader) object(kind, id string) ([]byte, error) {
	data, err := r.objects.Read(id)
	if err != nil {
		return nil, r.damaged(id)
	}
	return data, r.check(kind, id, data)
}

// check compares an object's content with its id, which git does not do as it reads.
func (r *reader) check(kind, id string, data []byte) error {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, len(data))
	sum.Write(data)
	if hex.EncodeToString(sum.Sum(nil)) != id {
		return r.damaged(id)
	}
	return nil
}

// damaged also closes the reader. The reader's git process may only have been killed, and then a new reader will work.
func (r *reader) damaged(id string) error {
	readers.Lock()
	defer readers.Unlock()
	r.close()
	return &ReadError{Text: fmt.Sprintf("the mirror's object %.12s is damaged", id), DamagedDir: r.dir}
}

// tree returns a tree's entries in byte order. The caller must not change them.
func (r *reader) tree(id string) ([]git.TreeEntry, error) {
	r.mu.Lock()
	entries, isCached := r.trees[id]
	r.mu.Unlock()
	if isCached {
		return entries, nil
	}
	data, err := r.object("tree", id)
	if err != nil {
		return nil, err
	}
	entries, err = git.ParseTree(data, len(id))
	if err != nil {
		return nil, &ReadError{Text: err.Error()}
	}
	entries = slices.DeleteFunc(entries, func(e git.TreeEntry) bool { return e.ID == emptyTree })
	slices.SortFunc(entries, func(a, b git.TreeEntry) int { return strings.Compare(a.Name, b.Name) })

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cachedEntries > maxCachedEntries {
		clear(r.trees)
		r.cachedEntries = 0
	}
	r.trees[id] = entries
	r.cachedEntries += len(entries)
	return entries, nil
}
