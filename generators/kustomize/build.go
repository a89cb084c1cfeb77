package kustomize

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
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

// objects builds with the shortcuts of schemas.go and batches.go. If one was taken
// and anything fails, the plain build gives the answer.
func (b *build) objects() ([]manifest.Object, error) {
	// A schema that is set aside is not measured against the limit on nesting.
	if b.in.PlainKustomize || limit.Over(limit.Defaults.YAMLDepth, b.in.Limits.YAMLDepth) {
		return b.try(nil, (*fileSystem).atOnce)
	}
	aside := schemas{}
	objects, err := b.try(aside, func(f *fileSystem) ([]manifest.Object, error) {
		f.wantsBatches = !b.trackOrigins && b.chartOutput == nil && b.generator.reorder == ""
		return f.atOnce()
	})
	if errors.Is(err, errManyObjects) {
		objects, err = b.try(aside, (*fileSystem).inBatches)
		b.in.Debugf("%s: batches: %v", b.top, cmp.Or(err, errors.New("used")))
		if err != nil {
			objects, err = b.try(aside, (*fileSystem).atOnce)
		}
	}
	if err != nil && len(aside) > 0 {
		b.in.Debugf("%s: building again with the CRD schemas", b.top)
		return b.try(nil, (*fileSystem).atOnce)
	}
	return objects, err
}

// try builds in one way. It sets schemas aside unless aside is nil.
func (b *build) try(aside schemas, way func(*fileSystem) ([]manifest.Object, error)) (objects []manifest.Object, err error) {
	err = b.run(func(f *fileSystem) (err error) {
		clear(aside)
		f.schemas = aside
		objects, err = way(f)
		if err != nil || len(aside) == 0 {
			return err
		}
		return aside.putBack(objects, int(f.placeholders.Load()))
	})
	return objects, err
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

func (f *fileSystem) atOnce() ([]manifest.Object, error) {
	resources, err := f.buildTop()
	if err != nil {
		return nil, err
	}
	return f.objects(resources.Resources())
}

func (f *fileSystem) buildTop() (resmap.ResMap, error) {
	resources, err := f.kustomize(mounted(f.in.Dir))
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

func (f *fileSystem) kustomize(dir string) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = cmp.Or(f.generator.reorder, krusty.ReorderOptionUnspecified)
	if f.generator.LoadRestrictor == "none" {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(f, dir)
}

func (f *fileSystem) objects(resources []*resource.Resource) ([]manifest.Object, error) {
	defer clear(f.sources)
	return generators.Collect(resources, func(r *resource.Resource) ([]manifest.Object, error) {
		text, err := r.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s: %s/%s: %s", f.sources[r], r.GetKind(), r.GetName(), tidy(err))
		}
		f.placeholders.Add(int64(bytes.Count(text, []byte(placeholderPrefix))))
		return f.in.Parser.Parse(f.sources[r], text)
	})
}
