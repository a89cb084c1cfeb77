package jsonnet

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
)

// vendorTree is the repository as it would be after `jb install`. What is
// committed stays as it is, and a package is fetched when it is first looked into.
type vendorTree struct {
	// files reads this tree, and committed the repository alone.
	files, committed *repo.FS
	root, dir        string
	bundle           func() bundle
	// packages has each locked Git package by its place in the repository.
	packages func() map[string]func() (repo.Tree, error)
}

// bundleError is told without the path that happened to meet it.
type bundleError struct{ error }

func (e bundleError) Unwrap() error { return e.error }

func newVendorTree(ctx context.Context, in *generators.Input, root string) *vendorTree {
	v := &vendorTree{committed: in.Repo, root: root, dir: path.Join(root, vendorDir)}
	v.files = repo.New(v)
	v.bundle = sync.OnceValue(func() bundle { return readBundle(in.Repo, root) })
	v.packages = sync.OnceValue(func() map[string]func() (repo.Tree, error) {
		packages := map[string]func() (repo.Tree, error){}
		for _, d := range v.bundle().locked {
			if d.Source.Git != nil {
				packages[path.Join(v.dir, d.dir)] = sync.OnceValues(func() (repo.Tree, error) { return v.install(ctx, in.Remote, d) })
			}
		}
		return packages
	})
	return v
}

func (v *vendorTree) install(ctx context.Context, remote *generators.Remote, d dependency) (repo.Tree, error) {
	if err := v.bundle().problem; err != nil {
		return nil, bundleError{err}
	}
	p, err := d.fetch(ctx, remote)
	if err != nil {
		return p, bundleError{fmt.Errorf("%s: %s: %w", path.Join(v.root, lockFile), d.dir, err)}
	}
	return p, nil
}

// inRepository describes name as it is committed. Unlike the repository's own
// Lstat, it may be asked about what lies below a directory that is not there.
func (v *vendorTree) inRepository(name string) (repo.Info, error) {
	if name != v.dir && repo.Within(v.dir, name) {
		if parent, err := v.inRepository(path.Dir(name)); parent.Kind != repo.Dir {
			return repo.Info{}, err
		}
	}
	return v.committed.Lstat(name)
}

// locate returns the tree that holds name, and its name there: the repository,
// unless name is in a package that is not committed.
func (v *vendorTree) locate(name string) (repo.Tree, string, error) {
	if !repo.Within(v.dir, name) {
		return v.committed, name, nil
	}
	if info, err := v.inRepository(name); err != nil || info.Kind != repo.Missing {
		return v.committed, name, err
	}
	for dir := name; dir != v.dir; dir = path.Dir(dir) {
		open := v.packages()[dir]
		if open == nil {
			continue
		}
		if info, err := v.inRepository(dir); err != nil || info.Kind != repo.Missing {
			return v.committed, name, err
		}
		p, err := open()
		return p, path.Join(".", name[len(dir):]), err
	}
	return v.committed, name, nil
}

// Lstat implements repo.Tree.
func (v *vendorTree) Lstat(name string) (repo.Info, error) {
	info, err := v.inRepository(name)
	if err != nil || info.Kind != repo.Missing || !repo.Within(v.dir, name) {
		return info, err
	}
	// Answering from the lock spares a package that is only passed through.
	leadsToPackage := func(d dependency) bool {
		return name == v.dir || d.Source.Git != nil && repo.Within(name, path.Join(v.dir, d.dir))
	}
	if slices.ContainsFunc(v.bundle().locked, leadsToPackage) {
		return repo.Info{Kind: repo.Dir}, nil
	}
	if path.Dir(name) == v.dir {
		return v.link(path.Base(name))
	}
	tree, inner, err := v.locate(name)
	if tree == repo.Tree(v.committed) || err != nil {
		return repo.Info{}, err
	}
	return tree.Lstat(inner)
}

// ReadFile implements repo.Tree.
func (v *vendorTree) ReadFile(name string) ([]byte, error) {
	tree, inner, err := v.locate(name)
	if err != nil {
		return nil, err
	}
	return tree.ReadFile(inner)
}

// ReadDir implements repo.Tree. Only charts are listed, so packages need not
// appear in the directories above them.
func (v *vendorTree) ReadDir(name string) ([]repo.Entry, error) {
	tree, inner, err := v.locate(name)
	if err != nil {
		return nil, err
	}
	return tree.ReadDir(inner)
}
