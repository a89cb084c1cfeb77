package jsonnet

import (
	"fmt"
	"path"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/repo"
)

const (
	// rootMarker, however far up, outranks any jsonnetfile.json as Tanka's root.
	rootMarker = "tkrc.yaml"
	vendorDir  = "vendor"
)

// layout says where a project keeps what it imports.
type layout struct {
	root string
	// search is where to look after the importing file's own directory.
	search []string
	// shadowed holds the places in search that come after the root's lib/, if the root may not have been sent.
	shadowed []string
	tanka    bool
	// rooted is false if no file marks the root, and marked is true if rootMarker does.
	rooted, marked bool
}

// libraries returns jsonnet.libs in the order that Argo CD searches them.
func (g Generator) libraries(in *generators.Input) ([]string, error) {
	var dirs []string
	for _, lib := range slices.Backward(g.Libs) {
		dir := in.Path(lib)
		kind, err := in.Repo.Kind(dir)
		if err != nil {
			return nil, fmt.Errorf("jsonnet.libs: %w", err)
		}
		if kind != repo.Dir && !isBundled(in.Repo, dir) {
			in.Warnf("jsonnet.libs: %s is not a directory; a path is relative to the app unless it starts with /", dir)
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// isBundled reports whether dir is one that a lock file fills.
func isBundled(files *repo.FS, dir string) bool {
	return path.Base(dir) == vendorDir && files.IsFile(path.Join(path.Dir(dir), lockFile))
}

// plainLayout has Argo CD's places, then those of a jsonnet-bundler project.
func plainLayout(in *generators.Input, libs []string) layout {
	root, rooted := in.Repo.FindUp(in.Dir, ProjectFile)
	if !rooted {
		root = in.Dir
	}
	own := []string{in.Dir, path.Join(root, "lib"), path.Join(in.Dir, "lib"), path.Join(in.Dir, vendorDir), path.Join(root, vendorDir)}
	l := layout{root: root, rooted: rooted, search: slices.Concat(libs, own)}
	if !rooted && in.Repo.Sent() != "." {
		l.shadowed = slices.DeleteFunc(own[1:], func(dir string) bool { return slices.Contains(libs, dir) })
	}
	return l
}

func tankaLayout(files *repo.FS, entry string, libs []string) layout {
	base := path.Dir(entry)
	root, marked := files.FindUp(base, rootMarker)
	rooted := marked
	if !marked {
		root, rooted = files.FindUp(base, ProjectFile)
	}
	if !rooted {
		root = base
	}
	own := []string{base, path.Join(root, "lib"), path.Join(base, vendorDir), path.Join(root, vendorDir)}
	return layout{root: root, rooted: rooted, marked: marked, tanka: true, search: slices.Concat(libs, own)}
}

// sameAs reports whether both layouts would find the same files.
func (l layout) sameAs(other layout, files *repo.FS) bool {
	present := func(dirs []string) []string {
		return slices.Compact(slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
			kind, err := files.Kind(dir)
			return err == nil && kind == repo.Missing
		}))
	}
	return l.root == other.root && slices.Equal(present(l.search), present(other.search))
}

// fromRoot returns name as Tanka spells it in an environment's metadata.
func (l layout) fromRoot(name string) string {
	if name == l.root {
		return "."
	}
	return repo.Rel(l.root, name)
}
