package source

import (
	"bytes"
	"context"
	"io"
	"path"
	"path/filepath"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Input is a file or a directory of objects that a flag such as --clusters names.
type Input struct {
	// Label is what the user called the input.
	Label string
	// Path is set if Git tracks the input in the checkout. A branch can edit such an input, so it is read at each
	// side's revision. Any other input is the user's own, and its Objects serve both sides.
	Path    string
	Objects []manifest.Object
	// Untracked is the path in the checkout of an input that Git does not track, or "".
	Untracked string
}

// Input opens a file or a directory, or reads stdin if the name is "-".
func (s *Sources) Input(name string, stdin io.Reader) (in Input, err error) {
	in.Label = name
	if name == "-" {
		data, err := argocd.ReadInput(stdin, name)
		if err == nil {
			in.Objects, err = manifest.Parse(name, data)
		}
		return in, err
	}
	inCheckout := argocd.PathIn(s.checkout.root, name)
	if inCheckout != "" && s.isTracked(inCheckout) {
		in.Path = inCheckout
		return in, nil
	}
	in.Untracked = inCheckout
	in.Objects, err = argocd.ReadObjects(name)
	return in, err
}

// isTracked reports whether Git has a path, or a link or a submodule that leads to it, in the index or in the compared revision.
func (s *Sources) isTracked(name string) bool {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		dir := filepath.Join(s.checkout.root, above)
		if info, _ := s.workingTree.Tree.Lstat(above); info.Kind == repo.Link || repo.CheckoutOf(dir) == dir {
			name = above
		}
	}
	list := []string{"--literal-pathspecs", "ls-files", "-z"}
	if s.options.Revision != "" && git.Commit(s.checkout.root, s.options.Revision) != "" {
		list = append(list, "--with-tree="+s.options.Revision)
	}
	return len(git.Names(s.checkout.root, append(list, "--", name)...)) > 0
}

// IsEditedByBranch reports whether Git tracks a file of this machine in the checkout, and the file
// differs from its version at the TrustedCommit.
func (s *Sources) IsEditedByBranch(ctx context.Context, file string) (bool, error) {
	name := argocd.PathIn(s.checkout.root, file)
	if name == "" || !s.isTracked(name) {
		return false, nil
	}
	commit, err := s.TrustedCommit()
	if commit == "" {
		return false, err
	}
	trusted, err := s.At(ctx, commit)
	if err != nil {
		return false, err
	}
	was, wasErr := repo.New(trusted.Tree).ReadFile(name)
	is, isErr := repo.New(s.workingTree.Tree).ReadFile(name)
	return wasErr != nil || isErr != nil || !bytes.Equal(manifest.Clean(was), manifest.Clean(is)), nil
}

// Read returns the input's objects at one revision of the checkout, and the files that it read there.
// An input that the revision lacks has no objects.
func (in Input) Read(checkout repo.Tree) (objects []manifest.Object, filesRead []string, err error) {
	if in.Path == "" {
		return in.Objects, nil, nil
	}
	files := repo.New(checkout)
	objects, err = readObjects(files, in.Path)
	return objects, filesReadBy(files), err
}

func filesReadBy(files *repo.FS) (names []string) {
	reads, _ := files.Reads()
	for _, read := range reads {
		if read.Op != repo.OpList {
			names = append(names, read.Name)
		}
	}
	return names
}

// readObjects is argocd.ReadObjects for a repository.
func readObjects(files *repo.FS, top string) ([]manifest.Object, error) {
	kind, err := files.Kind(top)
	if err != nil || kind == repo.Missing {
		return nil, err
	}
	names := []string{top}
	if kind == repo.Dir {
		entries, err := files.ReadDir(top)
		if err != nil {
			return nil, err
		}
		names = nil
		for _, e := range entries {
			if e.Kind != repo.Dir && manifest.HasExtension(e.Name) {
				names = append(names, path.Join(top, e.Name))
			}
		}
	}
	return argocd.ObjectsIn(names, files.ReadFile)
}
