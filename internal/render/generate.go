package render

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/patch"
)

// generate returns the output of the part's generator, or that of each of its sources.
func generate(ctx context.Context, p part) ([][]manifest.Object, error) {
	if p.choice.generator == nil {
		return generators.Collect(p.sources, func(source part) ([][]manifest.Object, error) {
			objects, err := renderSource(ctx, source)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source.title, err)
			}
			return [][]manifest.Object{objects}, nil
		})
	}
	wait := ctx
	if p.choice.spec.Stoppable {
		wait = context.WithoutCancel(ctx)
	}
	objects, err := generators.Until(wait, p.in, func() ([]manifest.Object, error) { return p.choice.generator.Generate(ctx, p.in) })
	return [][]manifest.Object{objects}, err
}

// renderSource is the middle of the pipeline again, for one source.
func renderSource(ctx context.Context, p part) (objects []manifest.Object, err error) {
	outputs, err := generate(ctx, p)
	if err == nil {
		objects, err = join(p, outputs)
	}
	if err != nil {
		return nil, err
	}
	return applyPatches(ctx, p, objects)
}

// join puts the outputs of a part's sources together.
func join(p part, outputs [][]manifest.Object) (joined []manifest.Object, err error) {
	if p.choice.generator != nil {
		return outputs[0], nil
	}
	for i, source := range p.sources {
		objects, err := manifest.Dedupe(outputs[i], p.in.Env.Get(generators.AppNamespace), p.in.Warn)
		if len(objects) == 0 && !source.settings.AllowEmpty {
			err = fmt.Errorf("the %s generator gave no objects, and Argo CD would delete those that it gave before; set allowEmpty on this source if that is meant", source.choice.Title)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.title, err)
		}
		for _, o := range objects {
			o.Lenient = false // A chart may repeat its own objects, but never replace another source's.
			joined = append(joined, o)
		}
	}
	return joined, nil
}

func applyPatches(ctx context.Context, p part, objects []manifest.Object) ([]manifest.Object, error) {
	steps := patch.Steps{Patches: p.settings.Patches, Vars: p.settings.Vars, Images: p.settings.Images}
	if steps.Empty() {
		return objects, nil
	}
	p.in.Step("apply patches, vars and images in " + p.in.Dir)
	return generators.Until(ctx, p.in, func() ([]manifest.Object, error) { return steps.Apply(ctx, p.in, objects) })
}
