package flux

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// edits are what a Kustomization and a post-renderer have in common.
type edits struct {
	Patches []struct {
		Patch  string          `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patches"`
	Images []struct {
		Name    string `json:"name"`
		NewName string `json:"newName"`
		NewTag  string `json:"newTag"`
		Digest  string `json:"digest"`
	} `json:"images"`
	// Only the beta versions have these.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Patch  json.RawMessage `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patchesJson6902"`
}

func (s edits) addPatches(k *types.Kustomization) {
	for _, p := range s.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: p.Patch, Target: p.Target})
	}
	for _, p := range s.PatchesStrategicMerge {
		k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, types.PatchStrategicMerge(p)) //nolint:staticcheck // It is what Flux writes.
	}
	for _, p := range s.PatchesJSON6902 {
		k.PatchesJson6902 = append(k.PatchesJson6902, types.Patch{Patch: string(p.Patch), Target: p.Target}) //nolint:staticcheck // It is what Flux writes.
	}
}

// mergeImages lays the images over those that k lists.
func (s edits) mergeImages(k *types.Kustomization) {
	for _, image := range s.Images {
		i := slices.IndexFunc(k.Images, func(listed types.Image) bool { return listed.Name == image.Name })
		if i < 0 {
			i, k.Images = len(k.Images), append(k.Images, types.Image{Name: image.Name})
		}
		listed := &k.Images[i]
		listed.NewName = cmp.Or(image.NewName, listed.NewName)
		if image.NewTag+image.Digest != "" {
			listed.NewTag, listed.Digest = image.NewTag, image.Digest
		}
	}
}

// prepare finds or makes the kustomization file in dir, and edits it as Flux
// does. An overlay would differ: prefixes would stack, and patches see other names.
func (e *expansion) prepare(tree *overlay, dir string, spec kustomizationSpec) error {
	files := repo.New(tree.base)
	if kind, err := files.Kind(dir); kind != repo.Dir {
		return cmp.Or(err, fmt.Errorf("%s: the source has no such directory, or ignores it", dir))
	}
	var k types.Kustomization
	var err error
	name := kustomize.Find(files, dir)
	if name == "" {
		name = path.Join(dir, "kustomization.yaml")
		k.Resources, err = e.scan(files, dir)
	} else if k, err = kustomize.Read(e.in.Parser, files, name); len(k.Resources) == 0 {
		k.BuildMetadata = []string{types.OriginAnnotations}
	}
	if err != nil {
		return err
	}
	k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(spec.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(spec.NameSuffix, k.NameSuffix)
	if len(spec.BuildMetadata) > 0 {
		k.BuildMetadata = spec.BuildMetadata
	}
	spec.addPatches(&k)
	spec.mergeImages(&k)
	for _, component := range spec.Components {
		if path.IsAbs(component) || strings.Contains(component, "://") {
			return fmt.Errorf("%s: spec.components must hold relative paths", dir)
		}
		kind, err := files.Kind(path.Join(dir, component))
		if err != nil {
			return err
		}
		if kind != repo.Missing || !spec.IgnoreMissingComponents {
			k.Components = append(k.Components, component)
		}
	}
	if err := spec.Decryption.files(e.in, tree, dir, k); err != nil {
		return err
	}
	return writeKustomization(tree, name, k)
}

func writeKustomization(tree *overlay, name string, k types.Kustomization) error {
	if k.SortOptions == nil {
		k.SortOptions = &types.SortOptions{Order: types.FIFOSortOrder}
	}
	data, err := kustomize.Encode(k)
	tree.write(name, data)
	return err
}

// scan lists the resources of a directory that has no kustomization file.
func (e *expansion) scan(files *repo.FS, dir string) ([]string, error) {
	resources := []string{}
	err := files.Walk(dir, func(name string, kind repo.Kind) error {
		entry := "./" + repo.Rel(dir, name)
		if kind == repo.Dir && kustomize.Find(files, name) != "" {
			resources = append(resources, entry)
			return fs.SkipDir
		}
		if ext := path.Ext(name); kind == repo.Dir || ext != ".yaml" && ext != ".yml" {
			return nil
		}
		resources = append(resources, entry)
		data, err := files.ReadFile(name)
		if err == nil {
			_, err = e.in.Parser.ParseFound(name, data)
		}
		if errors.Is(err, manifest.ErrNotManifests) {
			return fmt.Errorf("%w, which Flux refuses; list it in %s, or add a kustomization.yaml", err, ignoreFile)
		}
		return nil // Kustomize reports any other problem.
	})
	return resources, err
}
