package source

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// FolderName is the directory at a repository's root that describes Argo CD and its clusters.
const FolderName = ".slipway"

// Folder is the checkout's FolderName. The zero value has no files.
type Folder struct {
	// IsTracked means that Git tracks some of the folder, which is then read at each side's revision.
	IsTracked bool
	// own is the user's own part, which serves both sides: the files that Git ignores, or all files if Git tracks none.
	own FolderContent
}

// FolderContent is what a Folder holds at one revision.
type FolderContent struct {
	Objects []manifest.Object
	// Read names the files and links that were read, and Skipped names the YAML and JSON files that hold no objects.
	Read, Skipped []string
}

// Folder opens the checkout's folder, which need not exist.
func (s *Sources) Folder() (f Folder, err error) {
	disk, err := s.openDisk(s.checkout.root)
	if err != nil {
		return f, err
	}
	info, _ := disk.Lstat(FolderName) // Reading the folder reports the error.
	f.IsTracked = info.Kind == repo.Missing || s.isTracked(FolderName)
	isOwn := func(name string) bool {
		visible, _ := s.workingTree.Tree.Lstat(name)
		return !f.IsTracked || visible.Kind == repo.Missing
	}
	// A link that the branch wrote must not lead to files that Git ignores.
	if !f.IsTracked || info.Kind == repo.Dir {
		f.own, err = readFolder(disk, isOwn)
	}
	return f, err
}

// Read returns the folder's content at one revision of the checkout.
func (f Folder) Read(checkout repo.Tree) (FolderContent, error) {
	if !f.IsTracked {
		return f.own, nil
	}
	tracked, err := readFolder(checkout, func(string) bool { return true })
	return FolderContent{
		Objects: slices.Concat(tracked.Objects, f.own.Objects),
		Read:    slices.Concat(tracked.Read, f.own.Read),
		Skipped: slices.Concat(tracked.Skipped, f.own.Skipped),
	}, err
}

func readFolder(tree repo.Tree, wants func(name string) bool) (content FolderContent, err error) {
	files := repo.New(tree)
	top, info, err := files.Resolve(FolderName)
	if kind, kindErr := files.Kind(FolderName); kind == repo.Missing {
		return content, kindErr
	}
	if err != nil {
		return content, err
	}
	if info.Kind != repo.Dir {
		return content, fmt.Errorf("%s: must be a directory of YAML files", FolderName)
	}
	names, err := manifestsBelow(files, top)
	if err != nil {
		return content, err
	}
	for _, name := range names {
		if !wants(name) {
			continue
		}
		if err := content.add(files, name); err != nil {
			return content, err
		}
	}
	content.Read = filesReadBy(files)
	return content, nil
}

func (c *FolderContent) add(files *repo.FS, name string) error {
	data, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	if err := argocd.CheckSize(name, data); err != nil {
		return err
	}
	objects, err := manifest.Parser{}.ParseFound(name, data)
	if errors.Is(err, manifest.ErrNotManifests) {
		c.Skipped = append(c.Skipped, name)
		return nil
	}
	c.Objects = append(c.Objects, objects...)
	return err
}

// manifestsBelow names the YAML and JSON files below a directory. It skips hidden files, such as an editor's.
func manifestsBelow(files *repo.FS, dir string) (names []string, err error) {
	entries, err := files.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name); {
		case strings.HasPrefix(e.Name, "."):
		case e.Kind == repo.Dir:
			below, err := manifestsBelow(files, name)
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		case manifest.HasExtension(strings.ToLower(name)):
			names = append(names, name)
		}
	}
	return names, nil
}
