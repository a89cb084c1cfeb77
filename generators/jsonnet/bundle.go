package jsonnet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

const lockFile = "jsonnetfile.lock.json"

// bundleFile is the shape of both jsonnetfile.json and its lock.
type bundleFile struct {
	Version       int
	LegacyImports bool
	Dependencies  []dependency
}

type dependency struct {
	Source struct {
		Git   *struct{ Remote, Subdir string }
		Local *struct{ Directory string }
	}
	Version, Sum string
	// Name replaces the last part of the path as the legacy name.
	Name string
	// Single leaves out the package's own dependencies.
	Single bool

	// dir is the package's place under vendor/.
	dir string
	url string
}

// readBundleFile takes a missing file for an empty one.
func readBundleFile(files *repo.FS, name string) (bundleFile, error) {
	file := bundleFile{LegacyImports: true}
	data, err := files.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return file, nil
	}
	if err == nil {
		data, err = manifest.Parser{}.Text(name, data)
	}
	if err != nil {
		return file, err
	}
	if err := decodeJSON(data, &file); err != nil {
		return file, fmt.Errorf("%s: %w", name, err)
	}
	if file.Version > 1 {
		return file, fmt.Errorf("%s: is of version %d, and only versions up to 1 are known", name, file.Version)
	}
	for i := range file.Dependencies {
		if err := file.Dependencies[i].locate(path.Dir(name)); err != nil {
			return file, fmt.Errorf("%s: dependencies[%d]: %w", name, i, err)
		}
	}
	return file, nil
}

func (d *dependency) locate(declaredIn string) error {
	switch git, local := d.Source.Git, d.Source.Local; {
	case git != nil:
		remote, ok := giturl.AsBundler(git.Remote)
		if !ok {
			return fmt.Errorf("%q is no Git URL with a host and a path", fetch.WithoutLogin(git.Remote))
		}
		d.url = remote.URL
		git.Subdir = path.Clean(strings.TrimLeft(git.Subdir, "/"))
		if !fs.ValidPath(git.Subdir) || !fs.ValidPath(remote.Dir) {
			return errors.New("its remote or subdir leads out of the package")
		}
		d.dir = path.Join(remote.Dir, git.Subdir)
	case local != nil:
		d.dir = path.Base(path.Join(declaredIn, local.Directory))
	default:
		return errors.New("has neither a git nor a local source")
	}
	return nil
}

// shortName is the package's name directly under vendor/.
func (d dependency) shortName() string {
	if d.Source.Local != nil {
		return d.dir
	}
	return cmp.Or(d.Name, path.Base(d.dir))
}

// bundle is what `jb install` would work from.
type bundle struct {
	declared bundleFile
	locked   []dependency
	// problem matters only to an app that needs more than is committed.
	problem error
}

func readBundle(files *repo.FS, root string) (b bundle) {
	project, lock := path.Join(root, ProjectFile), path.Join(root, lockFile)
	b.declared, b.problem = readBundleFile(files, project)
	if b.problem != nil {
		return bundle{problem: b.problem}
	}
	pinned, err := readBundleFile(files, lock)
	if err != nil {
		return bundle{problem: err}
	}
	b.locked = pinned.Dependencies
	for _, d := range b.declared.Dependencies {
		if slices.ContainsFunc(b.locked, func(l dependency) bool { return l.dir == d.dir }) {
			continue
		}
		if d.Source.Local != nil {
			b.locked = append(b.locked, d) // There is nothing to pin.
		} else if kind, _ := files.Kind(path.Join(root, vendorDir, d.dir)); kind != repo.Dir && b.problem == nil {
			b.problem = fmt.Errorf("%s: depends on %s, which is not in %s; run `jb install` and commit that file", project, d.dir, lock)
		}
	}
	return b
}
