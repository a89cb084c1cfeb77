package plugin

import (
	"context"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// compose makes the app's objects, unchecked, and names the generator.
func (j *job) compose(ctx context.Context, in *generators.Input, s *settings) (objects []manifest.Object, generator string, err error) {
	c, err := detect(in, s)
	if err != nil {
		return nil, "", err
	}
	if err := s.checkInUse(c); err != nil {
		return nil, "", err
	}
	objects, err = j.generate(ctx, in, s, c)
	return objects, c.String(), err
}

func (j *job) generate(ctx context.Context, in *generators.Input, s *settings, c choice) ([]manifest.Object, error) {
	if c.name == useBuild {
		return j.build(ctx, in, s.build)
	}
	s.jsonnet.Plain = j.Policy.PlainJsonnet
	objects, err := abandonable(ctx, in, s.generatorFor(c))
	if err == nil && c.guessedMain {
		err = checkNothingBeside(in)
	}
	return objects, err
}
