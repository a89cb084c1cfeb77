// Package memory gives tests a repository that is on no disk.
package memory

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/repo"
)

// Tree maps each file's path to its content. It implements repo.Tree.
type Tree map[string]string

// With returns a copy with files added or replaced. A file whose content is "" is removed.
func (t Tree) With(changes Tree) Tree {
	changed := maps.Clone(t)
	for name, content := range changes {
		changed[name] = content
		if content == "" {
			delete(changed, name)
		}
	}
	return changed
}

// Lstat implements repo.Tree.
func (t Tree) Lstat(name string) (repo.Info, error) {
	if _, isFile := t[name]; isFile {
		return repo.Info{Kind: repo.File}, nil
	}
	if entries, _ := t.ReadDir(name); len(entries) > 0 || name == "." {
		return repo.Info{Kind: repo.Dir}, nil
	}
	return repo.Info{}, nil
}

// ReadFile implements repo.Tree.
func (t Tree) ReadFile(name string) ([]byte, error) {
	content, found := t[name]
	if !found {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

// ReadDir implements repo.Tree.
func (t Tree) ReadDir(dir string) (entries []repo.Entry, err error) {
	kinds := map[string]repo.Kind{}
	for name := range t {
		if name == dir || !repo.Within(dir, name) {
			continue
		}
		first, _, isBelow := strings.Cut(repo.Rel(dir, name), "/")
		kinds[first] = repo.File
		if isBelow {
			kinds[first] = repo.Dir
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		entries = append(entries, repo.Entry{Name: name, Kind: kinds[name]})
	}
	return entries, nil
}
