package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/patch"
	"github.com/slipway/slipway/internal/repo"
)

// Overrides are the fields of Argo CD's spec.source.kustomize.
type Overrides struct {
	NamePrefix                string
	NameSuffix                string
	Namespace                 string
	Images                    []string
	Replicas                  map[string]string
	CommonLabels              map[string]string
	ForceCommonLabels         bool
	LabelWithoutSelector      bool
	LabelIncludeTemplates     bool
	CommonAnnotations         map[string]string
	ForceCommonAnnotations    bool
	CommonAnnotationsEnvsubst bool
	Patches                   []types.Patch
	Components                []string
	IgnoreMissingComponents   bool
	KubeVersion               string
	APIVersions               []string
}

// apply does to k what Argo CD does to the file with `kustomize edit`.
func (o Overrides) apply(in *generators.Input, k *types.Kustomization) error {
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(o.Namespace, k.Namespace)
	for _, p := range o.Patches {
		p.Path = fromApp(in, p.Path)
		k.Patches = append(k.Patches, p)
	}
	return errors.Join(o.setImages(in, k), o.setReplicas(k), o.addLabels(in, k), o.addAnnotations(in, k), o.addComponents(in, k))
}

// fromApp rewrites a path from the repository's root as Kustomize needs it.
func fromApp(in *generators.Input, name string) string {
	if !path.IsAbs(name) {
		return name
	}
	rel, _ := filepath.Rel(mounted(in.Dir), mounted(in.Path(name))) // Both are absolute.
	return rel
}

func (o Overrides) setImages(in *generators.Input, k *types.Kustomization) error {
	if len(o.Images) == 0 {
		return nil
	}
	k.Images, k.ImageTags = append(k.Images, k.ImageTags...), nil //nolint:staticcheck // Old files still have it.
	// A "*" keeps a part of the file's entry, never of an earlier override.
	inFile := map[string]types.Image{}
	for _, image := range k.Images {
		inFile[image.Name] = image
	}
	for _, spec := range o.Images {
		image, err := patch.ParseImage(in.Env.Expand(spec))
		if err != nil {
			return fmt.Errorf("kustomize.images: %w", err)
		}
		old := inFile[image.Name]
		k.Images = slices.DeleteFunc(k.Images, func(listed types.Image) bool { return listed.Name == image.Name })
		keep := func(part *string, was string) {
			if *part == "*" {
				*part = was
			}
		}
		keep(&image.NewName, old.NewName)
		keep(&image.NewTag, old.NewTag)
		keep(&image.Digest, old.Digest)
		k.Images = append(k.Images, image)
	}
	slices.SortStableFunc(k.Images, func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

func (o Overrides) setReplicas(k *types.Kustomization) error {
	for _, name := range slices.Sorted(maps.Keys(o.Replicas)) {
		count, err := strconv.ParseUint(o.Replicas[name], 10, 31)
		if err != nil {
			return fmt.Errorf("kustomize.replicas: %s: %q is not a count", name, o.Replicas[name])
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(r types.Replica) bool { return r.Name == name })
		k.Replicas = append(k.Replicas, types.Replica{Name: name, Count: int64(count)})
	}
	return nil
}

func (o Overrides) addLabels(in *generators.Input, k *types.Kustomization) error {
	if len(o.CommonLabels) == 0 {
		return nil
	}
	target := &k.CommonLabels //nolint:staticcheck // It is what Argo CD writes.
	if o.LabelWithoutSelector {
		i := slices.IndexFunc(k.Labels, func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == o.LabelIncludeTemplates
		})
		if i < 0 {
			i, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: o.LabelIncludeTemplates})
		}
		target = &k.Labels[i].Pairs
	} else if o.LabelIncludeTemplates {
		return errors.New("kustomize.labelIncludeTemplates needs kustomize.labelWithoutSelector")
	}
	return addPairs(target, o.CommonLabels, in.Env.Expand, o.ForceCommonLabels, "Labels")
}

func (o Overrides) addAnnotations(in *generators.Input, k *types.Kustomization) error {
	expand := func(s string) string { return s }
	if o.CommonAnnotationsEnvsubst {
		expand = in.Env.Expand
	}
	return addPairs(&k.CommonAnnotations, o.CommonAnnotations, expand, o.ForceCommonAnnotations, "Annotations")
}

func addPairs(target *map[string]string, pairs map[string]string, expand func(string) string, force bool, what string) error {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, taken := (*target)[key]; taken && !force {
			return fmt.Errorf("kustomize.common%s: %s is already set here; set kustomize.forceCommon%s to replace it", what, key, what)
		}
		if *target == nil {
			*target = map[string]string{}
		}
		(*target)[key] = unquote(expand(pairs[key]))
	}
	return nil
}

// unquote drops the quotes around a value, as `kustomize edit add` does.
func unquote(value string) string {
	if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
		return value[1 : len(value)-1]
	}
	return value
}

func (o Overrides) addComponents(in *generators.Input, k *types.Kustomization) error {
	for _, entry := range o.Components {
		names, err := o.matchComponents(in, entry)
		if err != nil {
			return fmt.Errorf("kustomize.components: %w", err)
		}
		for _, name := range names {
			name = fromApp(in, name)
			if !slices.Contains(k.Components, name) {
				k.Components = append(k.Components, name)
			}
		}
	}
	return nil
}

// matchComponents returns the components that an entry stands for. One that is
// missing is returned as it is, for the build to report.
func (o Overrides) matchComponents(in *generators.Input, entry string) ([]string, error) {
	if mayBeRemote.MatchString(entry) {
		return []string{entry}, nil
	}
	if o.IgnoreMissingComponents {
		// Argo CD looks for the name as it is written, and so drops a glob.
		kind, err := in.Repo.Kind(in.Path(entry))
		if err != nil && !errors.Is(err, repo.ErrOutside) {
			return nil, err
		}
		if kind == repo.Missing {
			if repo.IsGlob(entry) {
				in.Warnf("kustomize.components: %s is left out, as ignoreMissingComponents does not expand globs", entry)
			}
			return nil, nil
		}
	}
	if !repo.IsGlob(entry) {
		return []string{entry}, nil
	}
	matches, err := in.Repo.Glob(in.Dir, entry)
	if len(matches) == 0 {
		return []string{entry}, err
	}
	var names []string
	for _, m := range matches {
		names = append(names, "/"+m.Name)
	}
	return names, err
}
