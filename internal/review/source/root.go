package source

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Root is one --app: a place to look for the apps at the top of the tree.
type Root struct {
	// Label is what the user called the root.
	Label string
	// Path is the root's file or directory in the checkout. Such a root is read at each side's
	// revision. Path is empty for a root outside the checkout, which has Objects, Directory or else Content.
	Path      string
	Objects   []manifest.Object
	Directory repo.Tree
	Content   []byte
	// Repository holds a directory or a Jsonnet file that is outside the checkout, at PathThere. Jsonnet has its imports there.
	Repository *argocd.Repository
	PathThere  string
}

// Root opens a file or a directory, or reads stdin if the name is "-".
func (s *Sources) Root(name string, stdin io.Reader) (Root, error) {
	if name == "-" {
		content, err := argocd.ReadInput(stdin, "standard input")
		return Root{Label: "standard input", Content: content}, err
	}
	if path := argocd.PathIn(s.workingTree.Location.Root, name); path != "" {
		if kind, _ := s.workingTree.Files.Kind(path); kind != repo.Missing {
			return Root{Label: name, Path: path}, nil
		}
	}
	if err := s.addNeighbour(name); err != nil {
		return Root{}, err
	}
	if content, err := os.ReadFile(name); err == nil && filepath.Ext(name) == ".jsonnet" {
		return s.withRepository(Root{Label: name}, filepath.Dir(name))
	} else if err == nil {
		return Root{Label: name, Content: content}, nil
	}
	disk, err := s.openDisk(name)
	if err != nil {
		return Root{}, fmt.Errorf("%s: %w", name, repo.Cause(err))
	}
	return s.withRepository(Root{Label: name, Directory: disk}, name)
}

// withRepository gives a root the neighbour that holds it, or else the directory dir.
func (s *Sources) withRepository(root Root, dir string) (_ Root, err error) {
	for _, other := range s.neighbours {
		if root.PathThere = argocd.PathIn(other.checkout.root, root.Label); root.PathThere != "" {
			root.Repository = other.workingTree
			return root, nil
		}
	}
	root.Repository, err = s.openDirectory(dir, "")
	if err != nil {
		return root, err
	}
	root.PathThere, err = filepath.Rel(dir, root.Label)
	return root, err
}

// neighbour is another checkout that holds a Root. Its working tree is read in place of its current and default branches.
type neighbour struct {
	checkout    checkout
	workingTree *argocd.Repository
}

// addNeighbour opens the checkout that holds a path, unless that is the checkout under review or there is none.
func (s *Sources) addNeighbour(name string) error {
	absolute, _ := filepath.Abs(name) // Without a working directory, no checkout is found.
	top := repo.CheckoutOf(absolute)
	if top == "" || argocd.PathIn(s.checkout.root, name) != "" {
		return nil
	}
	workingTree, err := s.openDirectory(top, git.Commit(top, "HEAD"))
	if err == nil {
		s.neighbours = append(s.neighbours, neighbour{readCheckout(top, ""), workingTree})
	}
	return err
}
