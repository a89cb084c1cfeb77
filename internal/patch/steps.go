// Package patch changes objects after they are generated: patches, vars, images,
// digests and filters.
package patch

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Steps are the settings of the steps, in the order in which they apply.
type Steps struct {
	Patches []types.Patch
	Vars    map[string]string
	Images  []string
}

// Empty reports whether there is nothing to do.
func (s Steps) Empty() bool { return len(s.Patches)+len(s.Vars)+len(s.Images) == 0 }

// Apply takes over the objects, and returns what the steps make of them.
func (s Steps) Apply(ctx context.Context, in *generators.Input, objects []manifest.Object) ([]manifest.Object, error) {
	objects, err := s.patch(ctx, in, objects)
	if err != nil {
		return nil, err
	}
	if err := substitute(objects, s.Vars, in.Env.Expand); err != nil {
		return nil, err
	}
	if err := s.setImages(in, objects); err != nil {
		return nil, fmt.Errorf("%s: images: %w", in.Dir, err)
	}
	return objects, nil
}

func (s Steps) patch(ctx context.Context, in *generators.Input, objects []manifest.Object) ([]manifest.Object, error) {
	if len(s.Patches) == 0 {
		return objects, nil
	}
	// A patch must meet only the copy that would reach the cluster.
	namespace := in.Env.Get(generators.AppNamespace)
	objects, err := manifest.Dedupe(objects, namespace, in.Warn)
	if err != nil {
		return nil, err
	}
	for i := range objects {
		objects[i].Lenient = false // A clash that a patch makes is not Helm's.
	}
	patcher := NewPatcher(objects, namespace)
	patcher.Parser = in.Parser
	for i, patch := range s.Patches {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		source := fmt.Sprintf("%s: patches, item %d", in.Dir, i+1)
		if patch.Path != "" {
			data, err := in.Repo.ReadFile(in.Path(patch.Path))
			if err == nil {
				data, err = in.DecryptVerbatim(in.Path(patch.Path), data)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source, err)
			}
			source, patch.Patch = in.Path(patch.Path), string(data)
		}
		if err := patcher.Apply(source, patch); err != nil {
			return nil, err
		}
	}
	return patcher.Objects(), nil
}

func (s Steps) setImages(in *generators.Input, objects []manifest.Object) error {
	if len(s.Images) == 0 {
		return nil
	}
	var changes []types.Image
	for _, spec := range s.Images {
		expanded := in.Env.Expand(spec)
		change, err := ParseImage(expanded)
		if err != nil {
			return err
		}
		if expanded != spec && (strings.HasSuffix(expanded, ":") || strings.Contains(expanded, ":@")) {
			return fmt.Errorf("%q has an empty tag once its variables are expanded", spec)
		}
		for _, part := range []*string{&change.NewName, &change.NewTag, &change.Digest} {
			if *part == "*" {
				*part = ""
			}
		}
		changes = append(changes, change)
	}
	unmatched, err := SetImages(objects, changes)
	for _, change := range unmatched {
		in.Warnf("%s: images: no container has the image %s", in.Dir, change.Name)
	}
	return err
}
