// Package appset expands an ApplicationSet as Argo CD's controller does, with no
// cluster.
package appset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/schema"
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
	// Answers are the GeneratorAnswers.
	Answers []manifest.Object
	// HiddenDirectories and NewGlobbing are the settings of those names for the Git generator.
	HiddenDirectories, NewGlobbing bool
}

// params is one set of parameters. As in Argo CD, its numbers are float64.
type params = manifest.Map

// Options are the parts of a request that apply to an expansion.
type Options struct {
	// MaxOutput limits the total size of the Applications, as JSON. Zero means no limit.
	MaxOutput limit.Size
	// Preview, if set, makes the random functions and the clock repeat their results.
	Preview generators.Preview
}

type expansion struct {
	World
	*renderer
	// strict fails on a missing parameter, whatever the options.
	strict *renderer

	setName string
	answers func() (map[question]answer, error)
}

type setSpec struct {
	GoTemplate        bool
	GoTemplateOptions []string
	Generators        []manifest.Map
	Template          manifest.Map
	TemplatePatch     string
	SyncPolicy        struct{ PreserveResourcesOnDeletion bool }
}

// Expand returns the Applications that set generates, sorted by name. A template cannot be
// stopped, and may use any amount of memory, so expand an untrusted set only in a worker.
func (o Options) Expand(ctx context.Context, set manifest.Object, world World) (_ []manifest.Object, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the expansion crashed: %v", problem)
		}
	}()
	var spec setSpec
	if err := manifest.Decode(set.Data["spec"], &spec); err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	random := newRandomness(o.Preview, set)
	r, err := newRenderer(spec.GoTemplate, spec.GoTemplateOptions, o, random)
	if err != nil {
		return nil, err
	}
	strict, _ := newRenderer(spec.GoTemplate, []string{"missingkey=error"}, o, random) // That option is valid.
	x := expansion{World: world, renderer: r, strict: strict, setName: set.Name()}
	x.answers = sync.OnceValues(func() (map[question]answer, error) { return indexAnswers(world.Answers) })
	out := output{source: set.Source}
	for i, entry := range spec.Generators {
		if err := x.addApplications(ctx, &out, entry, spec); err != nil {
			return nil, fmt.Errorf("generator %d: %w", i+1, err)
		}
	}
	return finish(out.apps, set.Namespace())
}

// output holds the Applications so far.
type output struct {
	source string
	apps   []manifest.Object
	// size is that of the apps as JSON.
	size int
}

// addApplications renders the template for each parameter set of one entry of spec.generators.
func (x expansion) addApplications(ctx context.Context, out *output, entry manifest.Map, spec setSpec) error {
	kind, sets, err := x.generate(ctx, entry, 0)
	if err != nil {
		return err
	}
	if err := checkApplications(len(out.apps) + len(sets)); err != nil {
		return err
	}
	template := fill(manifest.Get(entry, kind, "template"), spec.Template)
	for _, p := range sets {
		x.beginApplication(manifest.Text(template, "metadata", "name"), p)
		app, err := x.application(template, p, spec.TemplatePatch, spec.SyncPolicy.PreserveResourcesOnDeletion)
		if err != nil {
			return err
		}
		// The round trip through JSON turns each float64 into a manifest's kind of number.
		encoded, err := json.Marshal(app)
		if err != nil {
			return err
		}
		out.size += len(encoded)
		if err := checkOutput(out.size, x.maxOutput); err != nil {
			return err
		}
		data, err := manifest.FromJSON(string(encoded))
		if err != nil {
			return err
		}
		out.apps = append(out.apps, manifest.Object{Data: manifest.Fields(data), Source: out.source})
	}
	return nil
}

// NeedsClusters reports whether set has a clusters generator, at any depth.
func NeedsClusters(set manifest.Object) bool { return hasGenerator(set, "clusters") }

// NeedsAnswers reports whether set has a generator that a GeneratorAnswer can answer, at any depth.
func NeedsAnswers(set manifest.Object) bool {
	return slices.ContainsFunc(sortedKeys(answerFields), func(kind string) bool { return hasGenerator(set, kind) })
}

func hasGenerator(set manifest.Object, kind string) bool {
	var has func(holder manifest.Value) bool
	has = func(holder manifest.Value) bool {
		entries := manifest.Items(holder, "generators")
		return slices.ContainsFunc(entries, func(g manifest.Value) bool {
			return manifest.Get(g, kind) != nil || has(manifest.Get(g, "matrix")) || has(manifest.Get(g, "merge"))
		})
	}
	return has(set.Data["spec"])
}

// finish refuses what the controller would skip with only a condition to show for it.
func finish(apps []manifest.Object, namespace string) ([]manifest.Object, error) {
	seen := map[string]bool{}
	for _, app := range apps {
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
		if _, err := schema.Admit(app); err != nil {
			return nil, fmt.Errorf("%s: %w", app, err)
		}
	}
	slices.SortFunc(apps, manifest.ByName)
	return apps, nil
}
