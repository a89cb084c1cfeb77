package plugin

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// compose makes the app's objects, unchecked, and names the generator.
func (j *job) compose(ctx context.Context, in *generators.Input, s *settings) (objects []manifest.Object, generator string, err error) {
	app, err := plan(ctx, in, s)
	if err != nil {
		return nil, "", err
	}
	if objects, err = j.produce(ctx, app); err != nil {
		return nil, "", err
	}
	// This waits for all sources, as one may read what another leaves.
	for p := range app.all {
		if p.choice.guessedMain {
			if err := checkNothingBeside(p.in); err != nil {
				return nil, "", err
			}
		}
	}
	warnOfDangling(app, objects)
	if in.Explaining {
		j.explanation.Parts = explainParts(app)
	}
	return objects, app.choice.String(), nil
}

// produce generates a part's objects, and takes them through its steps.
func (j *job) produce(ctx context.Context, p *part) ([]manifest.Object, error) {
	objects, err := j.generate(ctx, p)
	if err != nil || p.settings.steps.Empty() {
		return objects, err
	}
	p.in.Step("apply patches, vars and images in " + p.in.Dir)
	return abandonable(ctx, p.in, generatorFunc(func(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
		return p.settings.steps.Apply(ctx, in, objects)
	}))
}

func (j *job) generate(ctx context.Context, p *part) ([]manifest.Object, error) {
	switch p.choice.name {
	case useSources:
		return generators.Collect(p.sources, func(source *part) ([]manifest.Object, error) {
			objects, err := j.makeSource(ctx, source)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source.title, err)
			}
			return objects, nil
		})
	case useBuild:
		return j.build(ctx, p.in, p.settings.build)
	}
	p.settings.jsonnet.Plain = j.Policy.PlainJsonnet
	return abandonable(ctx, p.in, p.settings.generatorFor(p.choice))
}

func (j *job) makeSource(ctx context.Context, p *part) ([]manifest.Object, error) {
	objects, err := j.produce(ctx, p)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 && !p.settings.allowEmpty {
		return nil, fmt.Errorf("the %s generator gave no objects, and Argo CD would delete those that it gave before; set allowEmpty on this source if that is meant", p.choice)
	}
	// A chart may repeat its own objects, but never replace another source's.
	objects, err = manifest.Dedupe(objects, p.in.Env.Get(generators.AppNamespace), p.in.Warn)
	for i := range objects {
		objects[i].Lenient = false
	}
	return objects, err
}

type generatorFunc func(context.Context, *generators.Input) ([]manifest.Object, error)

func (f generatorFunc) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	return f(ctx, in)
}
