package helm

import (
	"context"

	"github.com/slipway/slipway/generators"
)

// MergedValues returns the values that the settings give, for another program to render with.
func (g Generator) MergedValues(ctx context.Context, in *generators.Input) (Values, error) {
	return g.values(ctx, in)
}
