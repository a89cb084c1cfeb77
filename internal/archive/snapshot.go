// Package archive reads a gzipped tar archive into a repo.Tree without
// unpacking it: the contents go into one nameless file, with an index.
package archive

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/repo"
)

// Node is one name in an archive.
type Node struct {
	Name string
	Info repo.Info
	// Offset and Size place a file's content.
	Offset, Size int64
}

// Snapshot is an archive's content. It is a repo.Tree.
type Snapshot struct {
	// Marker is set if the archive only stands for a repository, whose files were left out.
	Marker *Marker

	nodes   []Node
	byName  map[string]int
	content *os.File
	release func()
	// holders counts the calls of Hold that no Close has matched.
	holders atomic.Int64

	children func() map[string][]repo.Entry
	// Digest is equal for snapshots with the same names and contents. It is
	// zero if they cannot be read.
	Digest func() repo.Digest
}

// Open rebuilds a Snapshot from what another process's Share gave, and takes over content.
func Open(nodes []Node, content *os.File) *Snapshot {
	byName := make(map[string]int, len(nodes))
	for i, n := range nodes {
		byName[n.Name] = i
	}
	return newSnapshot(nodes, byName, content, func() {})
}

func newSnapshot(nodes []Node, byName map[string]int, content *os.File, release func()) *Snapshot {
	s := &Snapshot{nodes: nodes, byName: byName, content: content, release: release}
	s.children, s.Digest = sync.OnceValue(s.list), sync.OnceValue(s.digest)
	return s
}

// Share returns what Open needs. The file stays the Snapshot's.
func (s *Snapshot) Share() ([]Node, *os.File) { return s.nodes, s.content }

// Sub returns the part of the snapshot at dir. It needs no Close, and lives as long as s.
func (s *Snapshot) Sub(dir string) *Snapshot {
	nodes := []Node{{Name: ".", Info: repo.Info{Kind: repo.Dir}}}
	for _, n := range s.nodes {
		if n.Name != dir && repo.Within(dir, n.Name) {
			n.Name = repo.Rel(dir, n.Name)
			nodes = append(nodes, n)
		}
	}
	return Open(nodes, s.content)
}

// Hold keeps the content for one more Close.
func (s *Snapshot) Hold() { s.holders.Add(1) }

// Close frees the content.
func (s *Snapshot) Close() {
	if s.holders.Add(-1) >= 0 {
		return
	}
	s.content.Close()
	s.release()
}

// Lstat implements repo.Tree.
func (s *Snapshot) Lstat(name string) (repo.Info, error) {
	if i, ok := s.byName[name]; ok {
		return s.nodes[i].Info, nil
	}
	return repo.Info{}, nil
}

// ReadFile implements repo.Tree.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	i, ok := s.byName[name]
	if !ok || s.nodes[i].Info.Kind != repo.File {
		return nil, fs.ErrNotExist
	}
	data := make([]byte, s.nodes[i].Size)
	_, err := s.content.ReadAt(data, s.nodes[i].Offset)
	return data, repo.Cause(err)
}

// ReadDir implements repo.Tree.
func (s *Snapshot) ReadDir(name string) ([]repo.Entry, error) {
	return s.children()[name], nil
}

func (s *Snapshot) list() map[string][]repo.Entry {
	children := map[string][]repo.Entry{}
	for _, n := range s.nodes {
		if n.Name != "." {
			dir := path.Dir(n.Name)
			children[dir] = append(children[dir], repo.Entry{Name: path.Base(n.Name), Kind: n.Info.Kind})
		}
	}
	for _, entries := range children {
		slices.SortFunc(entries, func(a, b repo.Entry) int { return cmp.Compare(a.Name, b.Name) })
	}
	return children
}

func (s *Snapshot) digest() repo.Digest {
	h := sha256.New()
	var size int64
	for _, n := range s.nodes {
		fmt.Fprintf(h, "%#v", n)
		size = max(size, n.Offset+n.Size)
	}
	if _, err := io.CopyN(h, io.NewSectionReader(s.content, 0, size), size); err != nil {
		return repo.Digest{}
	}
	return repo.Digest(h.Sum(nil))
}

// CheckLinks refuses links that loop or leave the repository, of which the
// snapshot is the part at dir.
func (s *Snapshot) CheckLinks(dir string) error {
	files := repo.New(repo.Narrowed(s, dir))
	for _, n := range s.nodes {
		if n.Info.Kind == repo.Link {
			if err := files.CheckLink(path.Join(dir, n.Name), n.Info.Target); err != nil {
				return err
			}
		}
	}
	return nil
}
