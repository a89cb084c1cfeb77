package shortcut

import (
	"path"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway/slipway/internal/manifest"
)

// filesFor returns the app as Kustomize is to see it for one batch. Each document of the batch is a
// file of its own. Each kustomization lists only its bases and those files, in their original order.
func (s *survey) filesFor(batch []*document) filesys.FileSystem {
	files := map[string][]byte{}
	entries := map[*kustomization][]entry{}
	for _, d := range batch {
		files[path.Join(d.listedIn.dir, d.entry.name)] = d.text
		entries[d.listedIn] = append(entries[d.listedIn], d.entry)
	}
	for _, k := range s.kustomizations {
		listed := slices.Concat(entries[k], k.bases)
		slices.SortFunc(listed, func(a, b entry) int { return a.position - b.position })
		// The list is written even if it is empty, as Kustomize refuses a kustomization with no fields.
		resources := []manifest.Value{}
		for _, e := range listed {
			resources = append(resources, e.name)
		}
		k.data["resources"] = resources
		files[k.file] = manifest.AppendJSON(nil, k.data)
	}
	return overlay{s.app.Files, files}
}

// overlay lays files in memory over a file system, for the methods that a build calls.
type overlay struct {
	filesys.FileSystem
	// files is keyed by absolute paths with no links in them.
	files map[string][]byte
}

func (o overlay) has(name string) bool {
	_, found := o.files[path.Clean(name)]
	return found
}

// ReadFile implements filesys.FileSystem.
func (o overlay) ReadFile(name string) ([]byte, error) {
	if o.has(name) {
		return o.files[path.Clean(name)], nil
	}
	return o.FileSystem.ReadFile(name)
}

// CleanedAbs implements filesys.FileSystem.
func (o overlay) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if o.has(name) {
		name = path.Clean(name)
		return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
	}
	return o.FileSystem.CleanedAbs(name)
}

// Exists implements filesys.FileSystem.
func (o overlay) Exists(name string) bool { return o.has(name) || o.FileSystem.Exists(name) }

// IsDir implements filesys.FileSystem.
func (o overlay) IsDir(name string) bool { return !o.has(name) && o.FileSystem.IsDir(name) }
