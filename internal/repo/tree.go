// Package repo is the only way generators see a repository: a read-only file
// system that cannot be left, and that records what was read.
package repo

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Kind is the type of a name in a Tree.
type Kind uint8

// The kinds. Devices, pipes and sockets count as Missing: Git cannot hold them.
const (
	Missing Kind = iota
	File
	Dir
	Link
)

// Info describes one name.
type Info struct {
	Kind       Kind
	Executable bool
	Target     string // of a Link
}

// Entry is one line of a directory listing.
type Entry struct {
	Name string
	Kind Kind
}

// Tree is the storage behind an FS. Names are clean, relative to the root and
// slash-separated, and no parent in them is a link. It must be safe for
// concurrent use.
type Tree interface {
	// Lstat describes name without following it. Absence is not an error.
	Lstat(name string) (Info, error)
	// ReadFile returns a file's content, which the caller must not change.
	ReadFile(name string) ([]byte, error)
	// ReadDir lists a directory in byte order.
	ReadDir(name string) ([]Entry, error)
}

var (
	// ErrOutside means that a path or link leads out of the repository.
	ErrOutside = errors.New("leads outside the repository")
	// ErrNotSent means that Argo CD left a path out of the request. It may
	// well exist, so it must not be treated as missing.
	ErrNotSent = errors.New("was not sent by Argo CD; add it to the Application's argocd.argoproj.io/manifest-generate-paths annotation")
)

// PathError names a path relative to the repository, and what is wrong with it.
type PathError struct {
	Path string
	Err  error
}

func (e *PathError) Error() string {
	if errors.Is(e.Err, fs.ErrNotExist) {
		return e.Path + ": no such file or directory"
	}
	return e.Path + ": " + e.Err.Error()
}

func (e *PathError) Unwrap() error { return e.Err }

// Join resolves a path from a user: relative to dir or, with a leading slash,
// to the repository's root. The FS refuses a result that climbs out.
func Join(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		return path.Join(".", strings.TrimLeft(name, "/"))
	}
	return path.Join(dir, name)
}

// Within reports whether name is dir or lies below it.
func Within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir) && name[len(dir)] == '/'
}

// Rel returns name relative to dir, which it must lie below.
func Rel(dir, name string) string {
	if dir == "." {
		return name
	}
	return name[len(dir)+1:]
}

// IsGit reports whether a directory entry is Git's own, and so no part of the
// repository's content.
func IsGit(name string) bool { return strings.EqualFold(name, ".git") }

// Narrowed places t at dir in a repository of which nothing else was sent.
func Narrowed(t Tree, dir string) Tree {
	if dir == "" || dir == "." {
		return t
	}
	return narrowed{t, dir}
}

type narrowed struct {
	tree Tree
	dir  string
}

func (n narrowed) inner(name string) (string, error) {
	switch {
	case name == n.dir:
		return ".", nil
	case Within(n.dir, name):
		return Rel(n.dir, name), nil
	}
	return "", ErrNotSent
}

func (n narrowed) Lstat(name string) (Info, error) {
	if Within(name, n.dir) {
		return Info{Kind: Dir}, nil
	}
	name, err := n.inner(name)
	if err != nil {
		return Info{}, err
	}
	return n.tree.Lstat(name)
}

func (n narrowed) ReadFile(name string) ([]byte, error) {
	name, err := n.inner(name)
	if err != nil {
		return nil, err
	}
	return n.tree.ReadFile(name)
}

func (n narrowed) ReadDir(name string) ([]Entry, error) {
	name, err := n.inner(name)
	if err != nil {
		return nil, err
	}
	return n.tree.ReadDir(name)
}

// WithFiles adds files to a tree. They can be read by name, and are in no listing.
func WithFiles(t Tree, files map[string][]byte) Tree {
	if len(files) == 0 {
		return t
	}
	return withFiles{t, files}
}

type withFiles struct {
	Tree
	files map[string][]byte
}

func (w withFiles) Lstat(name string) (Info, error) {
	for file := range w.files {
		if file == name {
			return Info{Kind: File}, nil
		} else if Within(name, file) {
			return Info{Kind: Dir}, nil
		}
	}
	return w.Tree.Lstat(name)
}

func (w withFiles) ReadFile(name string) ([]byte, error) {
	if data, ok := w.files[name]; ok {
		return data, nil
	}
	return w.Tree.ReadFile(name)
}

// Without hides files and directories, whose names are sorted.
func Without(t Tree, names []string) Tree {
	if len(names) == 0 {
		return t
	}
	return without{t, names}
}

type without struct {
	Tree
	names []string
}

func (w without) hides(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if _, found := slices.BinarySearch(w.names, name); found {
			return true
		}
	}
	return false
}

func (w without) Lstat(name string) (Info, error) {
	if w.hides(name) {
		return Info{}, nil
	}
	return w.Tree.Lstat(name)
}

func (w without) ReadFile(name string) ([]byte, error) {
	if w.hides(name) {
		return nil, fs.ErrNotExist
	}
	return w.Tree.ReadFile(name)
}

func (w without) ReadDir(dir string) ([]Entry, error) {
	entries, err := w.Tree.ReadDir(dir)
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return w.hides(path.Join(dir, e.Name)) }), err
}
