package fleet

import (
	"bytes"
	"maps"
	"path"
	"slices"

	"github.com/slipway/slipway/internal/repo"
)

// fileChanges holds the files that differ between two sides.
type fileChanges map[string]fileChange

type fileChange int

const (
	// newContent means that only the bytes differ.
	newContent fileChange = iota + 1
	// newInfo means that the file was added or removed, or has another mode, or is a link with another target.
	newInfo
)

// changesAmong returns those of the paths that really differ, since Git also lists a file whose time has changed.
// In place of a directory, such as a submodule, it returns the files that differ inside.
func changesAmong(paths []string, before, after repo.Tree) fileChanges {
	changes := fileChanges{}
	for _, name := range paths {
		changes.add(name, before, after)
	}
	return changes
}

func (changes fileChanges) add(name string, before, after repo.Tree) {
	// A path that cannot be read counts as changed.
	was, wasErr := repo.New(before).Lstat(name)
	is, isErr := repo.New(after).Lstat(name)
	below := map[string]bool{}
	for _, side := range []struct {
		tree repo.Tree
		kind repo.Kind
	}{{before, was.Kind}, {after, is.Kind}} {
		if side.kind != repo.Dir {
			continue
		}
		entries, err := side.tree.ReadDir(name)
		if err != nil {
			changes[name] = newInfo
			return
		}
		for _, e := range entries {
			below[path.Join(name, e.Name)] = true
		}
	}
	for name := range below {
		changes.add(name, before, after)
	}
	isFile := func(info repo.Info) bool { return info.Kind == repo.File || info.Kind == repo.Link }
	switch {
	case wasErr != nil || isErr != nil || was != is && (isFile(was) || isFile(is)):
		changes[name] = newInfo
	case is.Kind == repo.File:
		old, oldErr := before.ReadFile(name)
		now, nowErr := after.ReadFile(name)
		if oldErr != nil || nowErr != nil || !bytes.Equal(old, now) {
			changes[name] = newContent
		}
	}
}

func (changes fileChanges) names() []string { return slices.Sorted(maps.Keys(changes)) }

// seenBy returns the changed files that any of the reads would notice.
func (changes fileChanges) seenBy(reads []repo.Read) (names []string) {
	for _, read := range reads {
		if change := changes[read.Name]; read.Op == repo.OpRead && change != 0 || read.Op != repo.OpRead && change == newInfo {
			names = append(names, read.Name)
		}
	}
	return distinct(names)
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
