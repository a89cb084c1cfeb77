package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/patch"
)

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
}

// run gives work a new file system, and Kustomize's one OpenAPI schema to itself.
func (b *build) run(work func(*fileSystem) error) (err error) {
	if b.top == "" {
		return fmt.Errorf("%s: has no kustomization.yaml", b.in.Dir)
	}
	patch.SchemaLock.Lock()
	defer patch.SchemaLock.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: Kustomize gave up: %v", b.top, cause)
		}
	}()
	b.ownSchema = false
	if err := work(newFileSystem(b)); !errors.Is(err, errOwnSchema) {
		return err
	}
	// Parsing the built-in schema is slow, so it is dropped only for the
	// builds that must neither see it nor leave theirs behind.
	b.ownSchema = true
	openapi.ResetOpenAPI()
	defer openapi.ResetOpenAPI()
	return work(newFileSystem(b))
}

// buildWhole builds the app in one run of Kustomize.
func (f *fileSystem) buildWhole() ([]manifest.Object, error) {
	resources, err := f.buildResources(f)
	if err != nil {
		return nil, err
	}
	return f.objects(resources)
}

func (f *fileSystem) buildResources(files filesys.FileSystem) ([]*resource.Resource, error) {
	resources, err := f.buildTop(files)
	if err != nil {
		return nil, err
	}
	return resources.Resources(), nil
}

// buildTop runs Kustomize on the app's directory in files, which is either f or a batch's view of f.
func (f *fileSystem) buildTop(files filesys.FileSystem) (resmap.ResMap, error) {
	resources, err := f.kustomize(files, mounted(f.in.Dir))
	// Kustomize takes some failed reads for absence, so ours count first.
	if f.refusal != nil {
		return nil, f.refusal
	}
	if err != nil {
		return nil, f.explain(err)
	}
	for _, r := range resources.Resources() {
		f.sources[r] = f.source(r)
		if err := f.fixBuildMetadata(r); err != nil {
			return nil, f.explain(err)
		}
	}
	return resources, nil
}

func (f *fileSystem) kustomize(files filesys.FileSystem, dir string) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = cmp.Or(f.generator.reorder, krusty.ReorderOptionUnspecified)
	if f.generator.LoadRestrictor == "none" {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(files, dir)
}

func (f *fileSystem) objects(resources []*resource.Resource) ([]manifest.Object, error) {
	defer clear(f.sources)
	return generators.Collect(resources, func(r *resource.Resource) ([]manifest.Object, error) {
		text, err := r.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %s/%s: %s", f.sources[r], r.GetKind(), r.GetName(), tidy(err))
		}
		if f.schemas != nil {
			f.schemas.CountPlaceholders(text)
		}
		return f.in.Parser.Parse(f.sources[r], text)
	})
}
