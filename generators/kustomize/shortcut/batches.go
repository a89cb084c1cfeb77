package shortcut

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/slipway/slipway/internal/manifest"
)

// ManyObjects is the number of objects above which batches are faster than one build.
const ManyObjects = 120

// minBatches is the smallest number of batches that is faster than one build.
const minBatches = 3

// ErrNoBatches means that the app uses a feature with which batches could give other objects.
var ErrNoBatches = errors.New("the app cannot be built in batches")

// App is a kustomization, and the means to build it.
type App struct {
	// Files is only read. A batch sees other text in the kustomization files, so a
	// generator that embeds one of those files must be given a copy under another name.
	Files filesys.FileSystem
	// Dir is the absolute path of the kustomization's directory in Files.
	Dir string
	// Unrestricted means that Build lets a kustomization read files above its directory.
	Unrestricted bool
	// Build runs Kustomize on Dir in the file system that it is given, with the default order.
	Build func(filesys.FileSystem) ([]*resource.Resource, error)
	// Convert turns the resources of one Build into objects.
	Convert func([]*resource.Resource) ([]manifest.Object, error)
}

// AllowsBatches is false for a kustomization that sets its own order, records where objects
// came from, or lets objects affect each other in any way other than by name.
func AllowsBatches(k types.Kustomization) bool {
	recordsOrigins := slices.ContainsFunc(k.BuildMetadata, func(option string) bool { return option != types.ManagedByLabelOption })
	copiesFields := len(k.Replacements)+len(k.Vars) > 0 //nolint:staticcheck // Old files still have it.
	extendsKustomize := len(k.Configurations)+len(k.Crds)+len(k.OpenAPI) > 0
	hasPlugins := len(k.Generators)+len(k.Transformers)+len(k.Validators) > 0
	hasCharts := len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0
	return k.SortOptions == nil && !recordsOrigins && !copiesFields && !extendsKustomize && !hasPlugins && !hasCharts
}

// BuildInBatches returns the objects that one build of the app would give, in the same order.
//
// In an app that AllowsBatches, objects affect each other only through references by
// name. So the objects that may refer to each other are built in the same batch, and
// an object that many others refer to is built in every batch.
func BuildInBatches(ctx context.Context, app App) ([]manifest.Object, error) {
	s, err := surveyApp(app)
	if err != nil {
		return nil, ErrNoBatches
	}
	shared, batches := partition(s)
	if len(batches) < minBatches {
		return nil, fmt.Errorf("not used, as most objects are linked to each other or to %d that are shared", len(shared))
	}
	var all []manifest.Object
	built := map[resid.ResId]bool{}
	for _, batch := range batches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		resources, err := app.Build(s.filesFor(slices.Concat(shared, batch)))
		if err != nil {
			return nil, err
		}
		// Every batch gives the shared objects and the generated objects again.
		resources = slices.DeleteFunc(resources, func(r *resource.Resource) bool {
			repeated := built[r.CurId()]
			built[r.CurId()] = true
			return repeated
		})
		objects, err := app.Convert(resources)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	sortAsKustomize(all)
	return all, nil
}
