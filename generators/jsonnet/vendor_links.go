package jsonnet

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/repo"
)

// link describes the link that jb would make directly under vendor/: to a
// local package, or else to the first Git package with that legacy name.
func (v *vendorTree) link(name string) (repo.Info, error) {
	b := v.bundle()
	var local, git []dependency
	for _, d := range b.locked {
		switch {
		case d.shortName() != name:
		case d.Source.Local != nil:
			local = append(local, d)
		case b.declared.LegacyImports:
			git = append(git, d)
		}
	}
	holders := git
	if len(local) > 0 {
		holders = local
	} else if len(git) == 1 {
		return repo.Info{Kind: repo.Link, Target: git[0].dir}, nil
	}
	if len(holders) == 0 {
		return repo.Info{}, nil
	}
	// The lock tells neither who came first, nor where a local path starts.
	dir, err := v.firstDeclared(holders, b.declared.Dependencies, v.root, map[string]bool{})
	if dir == "" || err != nil {
		return repo.Info{}, err
	}
	target, err := filepath.Rel(v.dir, dir)
	return repo.Info{Kind: repo.Link, Target: filepath.ToSlash(target)}, err
}

// firstDeclared returns the directory of the first of wanted that jb would
// meet, going through declared and then what each of those declares.
func (v *vendorTree) firstDeclared(wanted, declared []dependency, declaredIn string, seen map[string]bool) (string, error) {
	place := func(d dependency) string {
		if d.Source.Local != nil {
			return path.Join(declaredIn, d.Source.Local.Directory)
		}
		return path.Join(v.dir, d.dir)
	}
	for _, d := range declared {
		if slices.ContainsFunc(wanted, func(w dependency) bool { return w.dir == d.dir }) {
			return place(d), nil
		}
	}
	for _, d := range declared {
		if d.Single || seen[d.dir] {
			continue
		}
		seen[d.dir] = true
		file, err := readBundleFile(v.files, path.Join(place(d), ProjectFile))
		if err != nil {
			return "", err
		}
		if dir, err := v.firstDeclared(wanted, file.Dependencies, place(d), seen); dir != "" || err != nil {
			return dir, err
		}
	}
	return "", nil
}
