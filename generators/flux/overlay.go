package flux

import (
	"maps"
	"path"
	"slices"

	"github.com/slipway/slipway/internal/repo"
)

// within resolves a path from a Flux object, which cannot climb out of its source.
func within(name string) string { return repo.Join(".", path.Clean("/"+name)) }

// overlay is a repo.Tree of files that are laid over another, or over nothing.
// They are read only when they are asked for.
type overlay struct {
	base  repo.Tree
	files map[string]func() ([]byte, error)
	dirs  map[string]map[string]repo.Kind
}

func newOverlay(base repo.Tree) *overlay {
	return &overlay{base, map[string]func() ([]byte, error){}, map[string]map[string]repo.Kind{".": {}}}
}

func (t *overlay) add(name string, read func() ([]byte, error)) {
	t.files[name] = read
	for kind := repo.File; name != "."; name, kind = path.Dir(name), repo.Dir {
		dir := path.Dir(name)
		if t.dirs[dir] == nil {
			t.dirs[dir] = map[string]repo.Kind{}
		}
		t.dirs[dir][path.Base(name)] = kind
	}
}

func (t *overlay) write(name string, data []byte) {
	t.add(name, func() ([]byte, error) { return data, nil })
}

func (t *overlay) Lstat(name string) (repo.Info, error) {
	switch {
	case t.dirs[name] != nil:
		return repo.Info{Kind: repo.Dir}, nil
	case t.files[name] != nil:
		return repo.Info{Kind: repo.File}, nil
	case t.base == nil:
		return repo.Info{}, nil
	}
	return t.base.Lstat(name)
}

func (t *overlay) ReadFile(name string) ([]byte, error) {
	if read := t.files[name]; read != nil {
		return read()
	}
	return t.base.ReadFile(name)
}

func (t *overlay) ReadDir(name string) ([]repo.Entry, error) {
	kinds := map[string]repo.Kind{}
	if t.base != nil {
		info, err := t.base.Lstat(name)
		var below []repo.Entry
		if info.Kind == repo.Dir {
			below, err = t.base.ReadDir(name)
		}
		if err != nil {
			return nil, err
		}
		for _, e := range below {
			kinds[e.Name] = e.Kind
		}
	}
	maps.Copy(kinds, t.dirs[name])
	var entries []repo.Entry
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		entries = append(entries, repo.Entry{Name: name, Kind: kinds[name]})
	}
	return entries, nil
}

// filesBelow lists the file at name, or all that are in the directory.
func filesBelow(files *repo.FS, name string) ([]string, error) {
	_, info, err := files.Resolve(name)
	if err != nil || info.Kind == repo.File {
		return []string{name}, err
	}
	var names []string
	err = files.Walk(name, func(name string, kind repo.Kind) error {
		if kind == repo.File {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
