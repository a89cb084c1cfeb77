package outputdir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/fleet"
)

// Stored holds the manifests of each folder that Write wrote. It implements fleet.Stored.
type Stored map[string][]render.Manifest

// Read reads what Write wrote to dir. A file that has gone missing is an error, as it would pass for an added object.
func Read(dir string, most limit.Size) (Stored, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, repo.Cause(err))
	}
	defer root.Close()
	list, err := root.ReadFile(listFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: has no %s, so `slipway generate --output-dir` did not write it", dir, listFile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	stored := Stored{}
	var size limit.Size
	for _, name := range strings.Fields(string(manifest.Clean(list))) {
		info, err := root.Stat(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(dir, name), repo.Cause(err))
		}
		if size += limit.Size(info.Size()); limit.Over(size, most) {
			return nil, limit.Exceeded(dir, most, fleet.SizeVariable)
		}
		object, err := readObject(root, name)
		if err != nil {
			return nil, err
		}
		stored[path.Dir(name)] = append(stored[path.Dir(name)], render.Encode(object))
	}
	return stored, nil
}

func readObject(root *os.Root, name string) (manifest.Object, error) {
	label := path.Join(root.Name(), name)
	data, err := root.ReadFile(name)
	if err != nil {
		return manifest.Object{}, fmt.Errorf("%s: %w", label, repo.Cause(err))
	}
	objects, err := manifest.Parse(label, data)
	if err != nil {
		return manifest.Object{}, err
	}
	if len(objects) != 1 {
		return manifest.Object{}, fmt.Errorf("%s: holds %d objects, where slipway wrote one", label, len(objects))
	}
	return objects[0], nil
}

// For implements fleet.Stored. An app with no objects has no folder.
func (s Stored) For(apps []string) (manifests [][]render.Manifest, others []fleet.Generated) {
	rest, folders := maps.Clone(s), namer{}
	for _, app := range apps {
		folder := folders.folderOf(app)
		manifests = append(manifests, s[folder])
		delete(rest, folder)
	}
	for _, folder := range slices.Sorted(maps.Keys(rest)) {
		others = append(others, fleet.Generated{App: folder, Manifests: rest[folder]})
	}
	return manifests, others
}
