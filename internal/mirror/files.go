package mirror

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/repo"
)

// Checkout says where a commit's files are. It is plain data, so the server can send it to a worker.
type Checkout struct {
	// Dir is the clone. It is empty for a submodule that has not been fetched.
	Dir          string
	Commit, Tree string
	// Submodules holds the submodules that the repo-server checks out, by their paths in this commit.
	Submodules map[string]Checkout
}

// ReadError is a failed read of Files. It is plain data, so a worker can send it to the server.
type ReadError struct {
	Text string
	// Submodule is the path of the submodule that must be fetched first, or "".
	Submodule string
	// DamagedDir is the clone that must be replaced, or "".
	DamagedDir string
}

func (e *ReadError) Error() string { return e.Text }

// Files is a repo.Tree with the files that a checkout of the commit would hold. It reads only what it is asked for.
type Files struct {
	Checkout Checkout
	ahead    readAhead
	failure  atomic.Pointer[repo.PathError]
}

// Open returns a Checkout's files. They need no closing, but can be read only while the server holds their Lease.
func Open(c Checkout) *Files { return &Files{Checkout: c} }

// Err returns the first read that failed, or nil. It wraps a ReadError. A result must not
// be used if there is such a read, since a library may have taken the file for missing.
func (f *Files) Err() error {
	if failure := f.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

// Digest is equal for Files that give the same answer to every read.
func (f *Files) Digest() repo.Digest { return sha256.Sum256(fmt.Appendf(nil, "%#v", f.Checkout)) }

// noted returns err. If err is a ReadError, Err will report the failure too.
func (f *Files) noted(name string, err error) error {
	if _, isReadError := errors.AsType[*ReadError](err); isReadError {
		f.failure.CompareAndSwap(nil, &repo.PathError{Path: name, Err: err})
	}
	return err
}

// node is a name in Files.
type node struct {
	git.TreeEntry
	// owner is the repository that has the node. It is mounted at ownerPath, and has the node at innerPath.
	owner                Checkout
	ownerPath, innerPath string
	// laterSiblings are the entries that follow the node in its directory.
	laterSiblings []git.TreeEntry
}

// find returns a node of the kind Missing for a name that does not exist.
func (f *Files) find(name string) (node, error) {
	at := rootOf(f.Checkout, ".")
	if name == "." {
		return at, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		dir, entries, err := at.enter()
		i, found := slices.BinarySearchFunc(entries, part, func(e git.TreeEntry, name string) int { return strings.Compare(e.Name, name) })
		if !found {
			return node{}, err
		}
		at = node{
			TreeEntry: entries[i], laterSiblings: entries[i+1:],
			owner: dir.owner, ownerPath: dir.ownerPath, innerPath: path.Join(dir.innerPath, part),
		}
	}
	return at, nil
}

func rootOf(c Checkout, ownerPath string) node {
	return node{TreeEntry: git.TreeEntry{ID: c.Tree, Info: repo.Info{Kind: repo.Dir}}, owner: c, ownerPath: ownerPath, innerPath: "."}
}

// enter returns a directory's entries, and the node that they belong to: n itself, or the root of the submodule at n.
func (n node) enter() (node, []git.TreeEntry, error) {
	if n.Info.Kind != repo.Dir {
		return n, nil, nil
	}
	if n.IsSubmodule {
		submodule, isFilled := n.owner.Submodules[n.innerPath]
		if !isFilled {
			return n, nil, nil
		}
		n = rootOf(submodule, path.Join(n.ownerPath, n.innerPath))
		if submodule.Dir == "" {
			return n, nil, &ReadError{Text: "the submodule " + n.ownerPath + " has not been fetched", Submodule: n.ownerPath}
		}
	}
	r, err := openReader(n.owner.Dir)
	if err != nil {
		return n, nil, err
	}
	defer r.release()
	entries, err := r.tree(n.ID)
	return n, entries, err
}

func (f *Files) findFile(name string) (node, error) {
	n, err := f.find(name)
	if err == nil && n.Info.Kind != repo.File {
		err = fs.ErrNotExist
	}
	return n, f.noted(name, err)
}

// Lstat implements repo.Tree.
func (f *Files) Lstat(name string) (repo.Info, error) {
	n, err := f.find(name)
	if n.Info.Kind == repo.Link {
		var target []byte
		target, err = f.ahead.content(n)
		n.Info.Target = string(target)
	}
	return n.Info, f.noted(name, err)
}

// ReadDir implements repo.Tree.
func (f *Files) ReadDir(name string) ([]repo.Entry, error) {
	n, err := f.find(name)
	if err != nil {
		return nil, f.noted(name, err)
	}
	_, entries, err := n.enter()
	listed := make([]repo.Entry, len(entries))
	for i, e := range entries {
		listed[i] = repo.Entry{Name: e.Name, Kind: e.Info.Kind}
	}
	return listed, f.noted(name, err)
}

// ReadFile implements repo.Tree.
func (f *Files) ReadFile(name string) ([]byte, error) {
	n, err := f.findFile(name)
	if err != nil {
		return nil, err
	}
	data, err := f.ahead.content(n)
	if err == nil {
		err = checkReproduced(data)
	}
	if err != nil {
		return nil, f.noted(name, err)
	}
	return data, nil
}

// Version implements repo.Versioned.
func (f *Files) Version(name string) (repo.Digest, error) {
	n, err := f.findFile(name)
	return sha256.Sum256([]byte("git blob " + n.ID)), err
}

// maxLFSPointer is the limit that Git LFS sets on a pointer's size.
const maxLFSPointer = 1024

var lfsPointer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\Aversion https?://\S+\r?\n(ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\n`)
})

// checkReproduced returns an error if an object only stands in for the content that the repo-server may have.
func checkReproduced(data []byte) error {
	const remedy = "; keep such files out of the apps, name a build's files in build.inputs, or use the default install"
	switch {
	case string(data) == filteredContent:
		return &ReadError{Text: "has a filter in .gitattributes, which the mirror cannot run" + remedy}
	case len(data) <= maxLFSPointer && lfsPointer().Match(data):
		return &ReadError{Text: "is stored in Git LFS, which the mirror does not fetch" + remedy}
	}
	return nil
}
