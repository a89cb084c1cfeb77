package git

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/sandbox"
)

// objects reads a checkout's objects through one git process, which ends with this one.
type objects struct {
	mu  sync.Mutex
	ask io.Writer
	out *bufio.Reader
}

func startObjects(dir string) (*objects, error) {
	cmd := exec.Command("git", "cat-file", "--batch")
	cmd.Dir = dir
	ask, askErr := cmd.StdinPipe()
	out, err := cmd.StdoutPipe()
	if err := cmp.Or(askErr, err); err != nil {
		return nil, err
	}
	wait, err := sandbox.Start(cmd)
	if err != nil {
		return nil, err
	}
	go wait() //nolint:errcheck // The next read reports its end.
	return &objects{ask: ask, out: bufio.NewReader(out)}, nil
}

func (o *objects) read(id string) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	fmt.Fprintln(o.ask, id)
	line, _ := o.out.ReadString('\n')
	var name, kind string
	var size int
	if _, err := fmt.Sscan(line, &name, &kind, &size); err != nil {
		return nil, fmt.Errorf("git cannot read the object %s", id)
	}
	data := make([]byte, size+1) // A newline follows.
	_, err := io.ReadFull(o.out, data)
	return data[:size:size], err
}

// Tree is a commit's files, read from Git's objects as they are asked for. It is a repo.Tree.
// It reads a submodule from that submodule's clone in the working tree.
type Tree struct {
	objects *objects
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
		o, err := startObjects(dir)
		return newTree(o, dir, "", commit), err
	}))
	return open.(func() (*Tree, error))()
}

func newTree(o *objects, dir, prefix, commit string) *Tree {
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

var modes = map[string]repo.Info{
	"40000": {Kind: repo.Dir}, "100644": {Kind: repo.File}, "100664": {Kind: repo.File},
	"100755": {Kind: repo.File, Executable: true}, "120000": {Kind: repo.Link}, gitlink: {Kind: repo.Dir},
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
	data, err := e.owner.objects.read(e.id)
	entries, idSize := map[string]entry{}, len(e.owner.commit)/2
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("the object %s is damaged", e.id)
		}
		mode, name, _ := strings.Cut(string(head), " ")
		if info, known := modes[mode]; known {
			id := hex.EncodeToString(rest[:idSize])
			entries[name] = entry{Info: info, id: id, owner: e.owner, name: path.Join(e.name, name), isSubmodule: mode == gitlink}
		}
		data = rest[idSize:]
	}
	return entries, err
}

// Lstat implements repo.Tree.
func (t *Tree) Lstat(name string) (repo.Info, error) {
	e, err := t.find(name)
	if e.Kind == repo.Link {
		var target []byte
		target, err = e.owner.objects.read(e.id)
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
	return e.owner.objects.read(e.id)
}

// ReadDir implements repo.Tree.
func (t *Tree) ReadDir(name string) (listed []repo.Entry, err error) {
	entries, err := t.list(name)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		listed = append(listed, repo.Entry{Name: name, Kind: entries[name].Kind})
	}
	return listed, err
}
