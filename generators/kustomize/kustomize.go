// Package kustomize builds kustomizations as `kustomize build` does for Argo CD.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/patch"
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

	// chart, if set, makes objects that the kustomization takes in.
	chart generators.Generator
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
	b := &build{ctx: ctx, in: in, generator: g, top: Find(in.Repo, in.Dir)}
	if g.Version != "" && g.Version != Version {
		in.Warnf("kustomize.version asks for %s, but the built-in %s is used", g.Version, Version)
	}
	if g.chart != nil {
		if err := b.renderChart(); err != nil {
			return nil, err
		}
	}
	in.Step("kustomize build " + in.Dir)
	objects, err := b.objects()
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
	resources, err := (&build{ctx: ctx, in: in, generator: g, top: Find(in.Repo, in.Dir)}).run()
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

// build is one kustomization on its way through Kustomize.
type build struct {
	// ctx is here because Kustomize's file system interface has no place for one.
	ctx       context.Context
	in        *generators.Input
	generator Generator
	top       string // the kustomization file

	chartOutput  []byte
	trackOrigins bool
	// asFlux leaves decryption to the caller.
	asFlux bool
	// ownSchema is set once a kustomization is known to name an OpenAPI schema.
	ownSchema bool
	// sources names the file of each object that the last run gave.
	sources map[*resource.Resource]string
}

func (b *build) run() (resmap.ResMap, error) {
	if b.top == "" {
		return nil, fmt.Errorf("%s: has no kustomization.yaml", b.in.Dir)
	}
	patch.SchemaLock.Lock()
	defer patch.SchemaLock.Unlock()
	resources, err := b.attempt()
	if errors.Is(err, errOwnSchema) {
		// Parsing the built-in schema is slow, so it is dropped only for the
		// builds that must neither see it nor leave theirs behind.
		b.ownSchema = true
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
		resources, err = b.attempt()
	}
	return resources, err
}

func (b *build) attempt() (resources resmap.ResMap, err error) {
	files := newFileSystem(b)
	defer func() {
		if cause := recover(); cause != nil {
			resources, err = nil, fmt.Errorf("%s: Kustomize gave up: %v", b.top, cause)
		}
	}()
	resources, err = files.kustomize(mounted(b.in.Dir))
	// Kustomize takes some failed reads for absence, so ours count first.
	if files.refusal != nil {
		return nil, files.refusal
	}
	if err != nil {
		return nil, files.explain(err)
	}
	b.sources = make(map[*resource.Resource]string, resources.Size())
	for _, r := range resources.Resources() {
		b.sources[r] = files.source(r)
		if err := files.fixBuildMetadata(r); err != nil {
			return nil, files.explain(err)
		}
	}
	return resources, nil
}

func (f *fileSystem) kustomize(dir string) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	if f.generator.LoadRestrictor == "none" {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(f, dir)
}

func (b *build) objects() ([]manifest.Object, error) {
	resources, err := b.run()
	if err != nil {
		return nil, err
	}
	return generators.Collect(resources.Resources(), func(r *resource.Resource) ([]manifest.Object, error) {
		source := b.sources[r]
		text, err := r.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %s/%s: %s", source, r.GetKind(), r.GetName(), tidy(err))
		}
		return b.in.Parser.Parse(source, text)
	})
}

// BuildAsFlux builds the kustomization in in.Dir with no load restrictor. The
// objects are unchecked, as Flux has yet to decrypt them and fill in variables.
func BuildAsFlux(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	b := &build{ctx: ctx, in: in, generator: Generator{LoadRestrictor: "none"}, top: Find(in.Repo, in.Dir), asFlux: true}
	return b.objects()
}
