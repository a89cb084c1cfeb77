package plugin

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sandbox"
)

// build runs a build on the operator's terms.
func (j *job) build(ctx context.Context, in *generators.Input, g build.Generator) ([]manifest.Object, error) {
	if err := j.Policy.checkBuild(in.Dir, j.vars[generators.RepoURL]); err != nil {
		return nil, err
	}
	g.Host = build.Host{
		Self: j.Frontend.Self, Path: j.Policy.Path, TempDir: j.Frontend.TempDir,
		PlainJsonnet: j.Policy.PlainJsonnet, Limits: j.Policy.Limits, Sandbox: j.Policy.Sandbox,
	}
	if g.Host.Sandbox.Mode == "" && j.Policy.Enforced {
		g.Host.Sandbox.Mode = sandbox.Required
	}
	shortfall, err := g.Host.Sandbox.Check()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Dir, err)
	}
	if shortfall != "" && j.Observe != nil {
		j.Observe(Event{Trouble: shortfall})
	}
	if g.Host.Self == "" {
		if found, err := exec.LookPath("slipway"); err == nil {
			g.Host.Self, _ = filepath.Abs(found) // The build reports a missing one.
		}
	}
	if g.Host.TempDir == "" {
		dir, remove, err := Scratch(j.WorkDir)
		if err != nil {
			return nil, err
		}
		defer remove()
		g.Host.TempDir = dir
	}
	return g.Generate(ctx, in)
}
