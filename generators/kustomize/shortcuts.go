package kustomize

import (
	"bytes"
	"errors"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators/kustomize/shortcut"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// batching says how one run of Kustomize relates to building in batches.
type batching int

const (
	// noBatches builds the app whole, however large it is.
	noBatches batching = iota
	// countingObjects builds the app whole, but stops with errManyObjects once batches would be faster.
	countingObjects
	// inBatches builds the app in batches.
	inBatches
)

var errManyObjects = errors.New("the app is large enough for batches")

// objects builds the app with the shortcuts that suit it. If a shortcut
// was taken and anything fails, a build without that shortcut gives the answer.
func (b *build) objects() ([]manifest.Object, error) {
	// An extracted schema is not checked against the limit on nesting, which matters if the operator has lowered it.
	if b.in.PlainKustomize || limit.Over(limit.Defaults.YAMLDepth, b.in.Limits.YAMLDepth) {
		return b.plainObjects()
	}
	mode := countingObjects
	if b.trackOrigins || b.chartOutput != nil || b.generator.reorder != "" {
		mode = noBatches
	}
	objects, extracted, err := b.objectsWithoutSchemas(mode)
	if errors.Is(err, errManyObjects) {
		objects, _, err = b.objectsWithoutSchemas(inBatches)
		if err == nil {
			b.in.Debugf("%s: batches: used", b.top)
			return objects, nil
		}
		b.in.Debugf("%s: batches: %v", b.top, err)
		objects, extracted, err = b.objectsWithoutSchemas(noBatches)
	}
	if err != nil && extracted {
		b.in.Debugf("%s: building again with the CRD schemas", b.top)
		return b.plainObjects()
	}
	return objects, err
}

// plainObjects builds the app with no shortcut.
func (b *build) plainObjects() (objects []manifest.Object, err error) {
	err = b.run(func(f *fileSystem) (err error) {
		objects, err = f.buildWhole()
		return err
	})
	return objects, err
}

// objectsWithoutSchemas gives Kustomize placeholders for the CRD schemas, and restores the
// schemas in the result. It reports whether it extracted any schema, even if the build fails.
func (b *build) objectsWithoutSchemas(mode batching) (objects []manifest.Object, extracted bool, err error) {
	schemas := &shortcut.Schemas{}
	err = b.run(func(f *fileSystem) (err error) {
		schemas = &shortcut.Schemas{} // This function runs twice for a kustomization with its own OpenAPI schema.
		f.schemas, f.batching = schemas, mode
		if mode == inBatches {
			objects, err = f.buildInBatches()
		} else {
			objects, err = f.buildWhole()
		}
		if err != nil {
			return err
		}
		return schemas.Restore(objects)
	})
	return objects, schemas.Len() > 0, err
}

func (f *fileSystem) buildInBatches() ([]manifest.Object, error) {
	return shortcut.BuildInBatches(f.ctx, shortcut.App{
		Files:        f,
		Dir:          mounted(f.in.Dir),
		Unrestricted: f.generator.LoadRestrictor == "none",
		Build:        f.buildResources,
		Convert:      f.objects,
	})
}

// checkBatching takes a kustomization as it is written. The shortcut cannot make this check
// itself, as it reads the kustomization only after adapt has replaced its charts and ksops by their output.
func (f *fileSystem) checkBatching(k types.Kustomization) error {
	if shortcut.AllowsBatches(k) {
		return nil
	}
	if f.batching == inBatches {
		return shortcut.ErrNoBatches
	}
	f.batching = noBatches
	return nil
}

// withShortcuts returns a file of resources as Kustomize is to read it.
func (f *fileSystem) withShortcuts(data []byte) ([]byte, error) {
	f.objectsRead += 1 + bytes.Count(data, []byte("\n---"))
	if f.batching == countingObjects && f.objectsRead > shortcut.ManyObjects {
		return nil, f.refuse(errManyObjects)
	}
	// The objects in a directory of plugins are not part of the output, so nothing would restore their schemas.
	if f.schemas == nil || len(f.building) > 0 {
		return data, nil
	}
	return f.schemas.Extract(data), nil
}
