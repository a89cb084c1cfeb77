package plugin

import (
	"context"
	"fmt"
	"slices"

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
	tempDir, err := j.tempDir()
	if err != nil {
		return nil, err
	}
	g.Host = build.Host{
		Self: j.self(), Path: j.Policy.Path, TempDir: tempDir,
		PlainJsonnet: j.Policy.PlainJsonnet, Limits: j.Policy.Limits, Sandbox: j.Policy.Sandbox,
	}
	if g.Host.Sandbox.Mode == "" && j.Policy.Enforced {
		g.Host.Sandbox.Mode = sandbox.Required
	}
	g.Host.NoDownloads = j.Policy.Enforced && !g.Host.Sandbox.Network && g.Host.Sandbox.Mode != sandbox.Off
	if j.Offline {
		g.Host.Sandbox.Network = false
	}
	rules, err := j.rules()
	if err != nil {
		return nil, err
	}
	g.Host.Sandbox.Protect = slices.Concat(g.Host.Sandbox.Protect, rules.secretDirs())
	shortfall, err := g.Host.Sandbox.Check()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Dir, err)
	}
	if shortfall != "" && j.Observe != nil {
		j.Observe(Event{Trouble: shortfall})
	}
	return g.Generate(ctx, in)
}
