package repo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Op is a way of reading a Tree.
type Op uint8

// The ops, in the order that makes them safe to repeat: a name is known to be
// a file or a directory before it is opened as one.
const (
	OpStat Op = iota
	OpList
	OpRead
)

// Digest stands for the answer to a read.
type Digest [sha256.Size]byte

// Versioned is a Tree that can tell whether a file has changed without reading the file, as Git can by its object ids.
type Versioned interface {
	// Version is equal for files with the same content.
	Version(name string) (Digest, error)
}

// Read is one question put to a Tree, with its answer.
type Read struct {
	Op     Op
	Name   string
	Digest Digest
}

type question struct {
	op   Op
	name string
}

// notSent is the answer for a path outside a narrowed request.
var notSent = Digest{0xff}

func (f *FS) record(op Op, name string, answer Digest, err error) {
	if errors.Is(err, ErrNotSent) {
		answer, err = notSent, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	q := question{op, name}
	if before, asked := f.reads[q]; err != nil || asked && before != answer {
		f.unstable = true
	}
	f.reads[q] = answer
}

// Reads returns all that was read, in the order Unchanged needs. They describe
// the input only if stable: not if a read failed, or a file changed meanwhile.
func (f *FS) Reads() (reads []Read, stable bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reads = make([]Read, 0, len(f.reads))
	for q, answer := range f.reads {
		reads = append(reads, Read{q.op, q.name, answer})
	}
	slices.SortFunc(reads, func(a, b Read) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Name, b.Name))
	})
	return reads, !f.unstable
}

// WasRead reports whether the content of the file that name leads to was read.
func (f *FS) WasRead(name string) bool {
	resolved, _, err := f.Resolve(name)
	f.mu.Lock()
	defer f.mu.Unlock()
	_, read := f.reads[question{OpRead, resolved}]
	return err == nil && read
}

// Unchanged reports whether tree gives the same answer to each of the reads.
func Unchanged(tree Tree, reads []Read) bool {
	var next atomic.Int64
	var changed atomic.Bool
	check := func() {
		for i := next.Add(1) - 1; i < int64(len(reads)) && !changed.Load(); i = next.Add(1) - 1 {
			answer, err := ask(tree, reads[i])
			if errors.Is(err, ErrNotSent) {
				answer, err = notSent, nil
			}
			if err != nil || answer != reads[i].Digest {
				changed.Store(true)
			}
		}
	}
	// Hashing a large chart is most of a cache hit's work.
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(reads)/manyReads) {
		helpers.Go(check)
	}
	check()
	helpers.Wait()
	return !changed.Load()
}

const manyReads = 100

func ask(tree Tree, r Read) (Digest, error) {
	switch r.Op {
	case OpStat:
		info, err := tree.Lstat(r.Name)
		return digestInfo(info), err
	case OpList:
		entries, err := tree.ReadDir(r.Name)
		return digestEntries(entries), err
	}
	if versioned, ok := tree.(Versioned); ok {
		return versioned.Version(r.Name)
	}
	_, digest, err := readWithDigest(tree, r.Name)
	return digest, err
}

// readWithDigest returns a file's content, and the answer that ask would give for the file.
func readWithDigest(tree Tree, name string) ([]byte, Digest, error) {
	data, err := tree.ReadFile(name)
	if err != nil {
		return nil, Digest{}, err
	}
	if versioned, ok := tree.(Versioned); ok {
		digest, err := versioned.Version(name)
		return data, digest, err
	}
	return data, sha256.Sum256(data), nil
}

func digestInfo(info Info) Digest {
	switch {
	case info.Kind == Link:
		return sha256.Sum256([]byte(info.Target))
	case info.Executable:
		return Digest{byte(info.Kind), 1}
	}
	return Digest{byte(info.Kind)}
}

func digestEntries(entries []Entry) Digest {
	var listing []byte
	for _, e := range entries {
		listing = append(append(listing, e.Name...), 0, byte(e.Kind))
	}
	return sha256.Sum256(listing)
}
