package kustomize

import (
	"context"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Read parses a kustomization file.
func Read(files *repo.FS, name string) (types.Kustomization, error) {
	return readKustomization(files, name)
}

// Encode is the reverse of Read.
func Encode(k types.Kustomization) ([]byte, error) { return encode(k) }

// BuildAsFlux builds the kustomization in in.Dir with no load restrictor. The
// objects are unchecked, as Flux has yet to decrypt them and fill in variables.
func BuildAsFlux(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	b := &build{ctx: ctx, in: in, generator: Generator{LoadRestrictor: "none"}, top: Find(in.Repo, in.Dir), asFlux: true}
	return b.objects()
}
