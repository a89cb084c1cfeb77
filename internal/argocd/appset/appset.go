// Package appset expands an ApplicationSet as Argo CD's controller does, with no
// cluster.
package appset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/internal/schema"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Kind is that of the objects which Expand takes.
const Kind = "ApplicationSet"

// ErrLive marks a generator that only a running service can answer.
var ErrLive = errors.New("needs a live service")

// World is what generators can see.
type World struct {
	// Repo opens a Git repository at a revision.
	Repo func(ctx context.Context, url, revision string) (*repo.FS, error)
	// Clusters are Argo CD's cluster Secrets.
	Clusters []manifest.Object
	// HiddenDirectories and NewGlobbing are the settings of those names for the Git generator.
	HiddenDirectories, NewGlobbing bool
}

// params is one set of parameters. As in Argo CD, its numbers are float64.
type params = manifest.Map

type expansion struct {
	World
	*renderer
	// strict fails on a missing parameter, whatever the options.
	strict *renderer
}

// Expand returns the Applications that set generates, sorted by name.
func Expand(ctx context.Context, set manifest.Object, world World) ([]manifest.Object, error) {
	var spec struct {
		GoTemplate        bool
		GoTemplateOptions []string
		Generators        []manifest.Map
		Template          manifest.Map
		TemplatePatch     string
		SyncPolicy        struct{ PreserveResourcesOnDeletion bool }
	}
	if err := manifest.Decode(set.Data["spec"], &spec); err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	r, err := newRenderer(spec.GoTemplate, spec.GoTemplateOptions)
	if err != nil {
		return nil, err
	}
	strict, _ := newRenderer(spec.GoTemplate, []string{"missingkey=error"}) // That option is valid.
	x := expansion{world, r, strict}
	var apps []manifest.Object
	for i, g := range spec.Generators {
		kind, sets, err := x.generate(ctx, g, 0)
		template := fill(manifest.Get(g, kind, "template"), spec.Template)
		for n := 0; err == nil && n < len(sets); n++ {
			var app manifest.Map
			app, err = x.application(template, sets[n], spec.TemplatePatch, spec.SyncPolicy.PreserveResourcesOnDeletion)
			if err == nil {
				apps = append(apps, manifest.Object{Data: app, Source: set.Source})
			}
		}
		if err != nil {
			return nil, fmt.Errorf("generator %d: %w", i+1, err)
		}
	}
	return finish(apps, set.Namespace())
}

// NeedsClusters reports whether set has a clusters generator, at any depth.
func NeedsClusters(set manifest.Object) bool {
	var has func(holder manifest.Value) bool
	has = func(holder manifest.Value) bool {
		generators := manifest.Items(holder, "generators")
		return slices.ContainsFunc(generators, func(g manifest.Value) bool {
			return manifest.Get(g, "clusters") != nil || has(manifest.Get(g, "matrix")) || has(manifest.Get(g, "merge"))
		})
	}
	return has(set.Data["spec"])
}

// finish refuses what the controller would skip with only a condition to show for it.
func finish(apps []manifest.Object, namespace string) ([]manifest.Object, error) {
	seen := map[string]bool{}
	for i, app := range apps {
		if app.Name() == "" {
			return nil, errors.New("it generates an Application with no name")
		}
		if len(validation.IsDNS1123Subdomain(app.Name())) > 0 {
			return nil, fmt.Errorf("it generates the Application %q, which is not a valid name: it may hold only a-z, 0-9, dots and dashes", app.Name())
		}
		if seen[app.Name()] {
			return nil, fmt.Errorf("it generates %s twice, and Argo CD would create neither", app)
		}
		seen[app.Name()] = true
		metadata, _ := app.Data["metadata"].(manifest.Map)
		maps.DeleteFunc(metadata, func(_ string, v manifest.Value) bool { m, isMap := v.(manifest.Map); return isMap && len(m) == 0 })
		delete(metadata, "namespace")
		if namespace != "" {
			metadata["namespace"] = namespace
		}
		data, err := manifest.FromGo(app.Data)
		if err != nil {
			return nil, err
		}
		apps[i].Data = data
		if _, err := schema.Admit(apps[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", app, err)
		}
	}
	slices.SortFunc(apps, manifest.ByName)
	return apps, nil
}
