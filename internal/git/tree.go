package git

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/slipway/slipway/internal/repo"
)

// Tree is a commit's files, read from Git's objects as they are asked for. It is a repo.Tree.
// It reads a submodule from that submodule's clone in the working tree.
type Tree struct {
	objects *Objects
	// dir is the checkout. If that is a submodule, prefix is its path in the outermost checkout.
	dir, prefix string
	commit      string
	dirs        sync.Map // of func() (map[string]entry, error)
	converted   func() []string
}

type entry struct {
	repo.Info
	id string
	// owner is the repository that has the entry, and name is the entry's path in that repository.
	owner       *Tree
	name        string
	isSubmodule bool
}

var opened sync.Map // of func() (*Tree, error)

// OpenTree returns a commit of the checkout at dir. It stays open until the process ends.
func OpenTree(dir, commit string) (*Tree, error) {
	open, _ := opened.LoadOrStore(dir+" "+commit, sync.OnceValues(func() (*Tree, error) {
		o, err := Runner{Dir: dir}.StartObjects()
		return newTree(o, dir, "", commit), err
	}))
	return open.(func() (*Tree, error))()
}

func newTree(o *Objects, dir, prefix, commit string) *Tree {
	t := &Tree{objects: o, dir: dir, prefix: prefix, commit: commit}
	t.converted = sync.OnceValue(t.readConverted)
	return t
}

func (t *Tree) find(name string) (entry, error) {
	if name == "." {
		return entry{Info: repo.Info{Kind: repo.Dir}, id: t.commit + "^{tree}", owner: t, name: "."}, nil
	}
	entries, err := t.list(path.Dir(name))
	return entries[path.Base(name)], err
}

func (t *Tree) list(dir string) (map[string]entry, error) {
	list, _ := t.dirs.LoadOrStore(dir, sync.OnceValues(func() (map[string]entry, error) {
		e, err := t.find(dir)
		if e.Kind != repo.Dir {
			return nil, err
		}
		if !e.isSubmodule {
			return e.children()
		}
		submodule, err := e.owner.openSubmodule(e.name, e.id)
		if submodule == nil {
			return nil, err
		}
		return submodule.list(".")
	}))
	return list.(func() (map[string]entry, error))()
}

// children parses a directory's tree object.
func (e entry) children() (map[string]entry, error) {
	data, err := e.owner.objects.Read(e.id)
	if err != nil {
		return nil, err
	}
	children, err := ParseTree(data, len(e.owner.commit))
	entries := make(map[string]entry, len(children))
	for _, c := range children {
		entries[c.Name] = entry{Info: c.Info, id: c.ID, owner: e.owner, name: path.Join(e.name, c.Name), isSubmodule: c.IsSubmodule}
	}
	return entries, err
}

// Lstat implements repo.Tree.
func (t *Tree) Lstat(name string) (repo.Info, error) {
	e, err := t.find(name)
	if e.Kind == repo.Link {
		var target []byte
		target, err = e.owner.objects.Read(e.id)
		e.Target = string(target)
	}
	return e.Info, err
}

// ReadFile implements repo.Tree.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	e, err := t.find(name)
	if e.Kind != repo.File {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	if e.owner.mayBeConverted(e.name) {
		return nil, errConverted
	}
	return e.owner.objects.Read(e.id)
}

// ReadDir implements repo.Tree.
func (t *Tree) ReadDir(name string) (listed []repo.Entry, err error) {
	entries, err := t.list(name)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		listed = append(listed, repo.Entry{Name: name, Kind: entries[name].Kind})
	}
	return listed, err
}
