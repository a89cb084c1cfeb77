// Package flux turns Flux's objects into the workloads that Flux would apply,
// or hands an app over to Flux.
package flux

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// The modes.
const (
	Expand   = "expand"
	Delegate = "delegate"
)

// Generator holds the flux.* settings.
type Generator struct {
	Mode string

	// Objects names files that stand in for what exists only in the cluster.
	Objects        []string
	AllowUndefined bool

	Interval, Path, TargetNamespace string
	OCIURL, OCIVersion              string
	SecretName                      string
}

// maxPasses bounds how often an expansion starts again.
const maxPasses = 5

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	if g.Mode == Delegate {
		return g.delegate(ctx, in)
	}
	standIns, err := g.standIns(in)
	if err != nil {
		return nil, fmt.Errorf("flux.objects: %w", err)
	}
	// An object that was taken to be absent may turn up later. Flux would use
	// it at its next reconciliation, and so does the next pass.
	late := map[key]manifest.Object{}
	for range maxPasses {
		e := newExpansion(in, g, standIns, late)
		if err := e.run(ctx); err != nil {
			return nil, err
		}
		if !e.noteLate() {
			return e.output()
		}
	}
	return nil, errors.New("the Flux objects never settle: what they render keeps changing the ConfigMaps, Secrets or sources that they read")
}

func (g Generator) standIns(in *generators.Input) (map[key]manifest.Object, error) {
	found := map[key]manifest.Object{}
	err := in.EachFile(in.Dir, g.Objects, func(name string, data []byte) error {
		objects, err := in.Parser.Parse(name, data)
		if err != nil {
			return err
		}
		for _, o := range objects {
			o, err = in.DecryptObject(o)
			if err != nil {
				return err
			}
			if !isReadable(o) {
				return fmt.Errorf("%s: %s is not a ConfigMap, a Secret or a Flux source", o.Source, o)
			}
			found[keyOf(o, "")] = o
		}
		return nil
	})
	return found, err
}
