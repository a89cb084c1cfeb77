package git

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/repo"
)

// HasSubmodules reports whether the commit has a .gitmodules file, or may have one.
func (t *Tree) HasSubmodules() bool {
	modules, err := t.find(".gitmodules")
	return err != nil || modules.Kind != repo.Missing
}

// openSubmodule returns the commit that a gitlink names, from the submodule's clone in the working tree.
// It returns nil for a submodule that a checkout leaves empty. Name is relative to t.
func (t *Tree) openSubmodule(name, commit string) (*Tree, error) {
	gitmodules, _ := t.ReadFile(".gitmodules") // Without the file, Git fills no submodule.
	if !slices.Contains(repo.SubmodulePaths(gitmodules), name) {
		return nil, nil
	}
	fullName, clone := path.Join(t.prefix, name), filepath.Join(t.dir, name)
	// A branch may have put a link to another clone in the submodule's place.
	if resolved, _ := filepath.EvalSymlinks(clone); resolved != clone || repo.CheckoutOf(clone) != clone {
		return nil, repo.NotCheckedOut(fullName)
	}
	objects, err := Runner{Dir: clone}.StartObjects()
	if err != nil {
		return nil, err
	}
	if _, err := objects.Read(commit); err != nil {
		return nil, fmt.Errorf("%w, and fetch its commit %.12s", repo.NotCheckedOut(fullName), commit)
	}
	return newTree(objects, clone, fullName, commit), nil
}
