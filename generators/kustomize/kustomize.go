// Package kustomize builds kustomizations as `kustomize build` does for Argo CD.
package kustomize

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Version is the release of the kustomize program whose library is linked.
const Version = "v5.8.2"

// Generator builds the kustomization in the app's directory.
type Generator struct {
	Overrides
	// LoadRestrictor "none" lets a kustomization read files above its directory.
	LoadRestrictor string
	// Version is the Kustomize that the app asked for.
	Version string

	reorder krusty.ReorderOption
}

// Find returns the kustomization file in dir, or "".
func Find(files *repo.FS, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		// A link that leads outside is found, so that reading it fails.
		if kind, err := files.Kind(path.Join(dir, name)); kind == repo.File || errors.Is(err, repo.ErrOutside) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	return g.generate(ctx, in, chartToRender(in))
}

// Build is Generate for another generator's use. It ignores any chart beside the kustomization.
func (g Generator) Build(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	return g.generate(ctx, in, nil)
}

// generate builds the kustomization, with the output of chart among its resources unless chart is nil.
func (g Generator) generate(ctx context.Context, in *generators.Input, chart *helm.Generator) ([]manifest.Object, error) {
	b := &build{ctx: ctx, in: in, generator: g, top: Find(in.Repo, in.Dir)}
	if g.Version != "" && g.Version != Version {
		in.Warnf("kustomize.version asks for %s, but the built-in %s is used", g.Version, Version)
	}
	if chart != nil {
		if err := b.renderChart(chart); err != nil {
			return nil, err
		}
	}
	in.Step("kustomize build " + in.Dir)
	objects, err := b.objects()
	if _, restricted := errors.AsType[restrictedError](err); restricted && in.BareKustomize {
		in.Need("--load-restrictor")
		b.generator.LoadRestrictor = "none"
		objects, err = b.objects()
	}
	if err == nil && (in.Explaining || !in.LenientCheck && manifest.Validate(objects) != nil || mayClash(objects)) {
		b.findSources(objects)
	}
	return objects, err
}

// findSources builds again to learn each object's file. Tracking origins is slow,
// and shows in what patches see, so the objects are never that build's.
func (b *build) findSources(objects []manifest.Object) {
	b.trackOrigins = true
	tracked, err := b.objects()
	if err != nil || len(tracked) != len(objects) {
		return
	}
	for i := range objects {
		objects[i].Source = tracked[i].Source
	}
}

// mayClash reports whether two objects could be one in the cluster, where one
// with no namespace gets the destination's.
func mayClash(objects []manifest.Object) bool {
	namespaces := map[manifest.Identity][]string{}
	for _, o := range objects {
		id := o.Identity("")
		namespace := id.Namespace
		id.Namespace = ""
		others := namespaces[id]
		if len(others) > 0 && (namespace == "" || others[0] == "" || slices.Contains(others, namespace)) {
			return true
		}
		namespaces[id] = append(others, namespace)
	}
	return false
}

// File is one object as the kustomize program would write it into a directory.
type File struct{ Name, Text string }

// Files builds the kustomization, and leaves the objects unchecked.
func (g Generator) Files(ctx context.Context, in *generators.Input) ([]File, error) {
	var resources resmap.ResMap
	err := (&build{ctx: ctx, in: in, generator: g, top: Find(in.Repo, in.Dir)}).run(func(f *fileSystem) (err error) {
		resources, err = f.buildTop(f)
		return err
	})
	if err != nil {
		return nil, err
	}
	severalNamespaces := len(resources.GroupedByCurrentNamespace()) > 1
	return generators.Collect(resources.Resources(), func(r *resource.Resource) ([]File, error) {
		name := r.GetGvk().StringWoEmptyField() + "_" + r.GetName() + ".yaml"
		if id := r.CurId(); severalNamespaces && !id.IsClusterScoped() {
			name = id.EffectiveNamespace() + "_" + name
		}
		text, err := r.AsYAML()
		return []File{{strings.ToLower(name), string(text)}}, err
	})
}

// BuildAsFlux builds the kustomization in in.Dir with no load restrictor. The
// objects are unchecked, as Flux has yet to decrypt them and fill in variables.
func BuildAsFlux(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	b := &build{ctx: ctx, in: in, generator: Generator{LoadRestrictor: "none"}, top: Find(in.Repo, in.Dir), asFlux: true}
	return b.objects()
}
