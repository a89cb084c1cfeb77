// Package plugin renders a directory of a repository into Kubernetes manifests.
// It is slipway's Go API; the packages below it serve slipway's own commands.
package plugin

import (
	"context"
	"runtime/debug"

	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/render"
)

// Request says what to render.
type Request struct {
	// Root is the repository's directory.
	Root string
	// Path is the app's directory, relative to the repository's root.
	Path string
	// Env holds the variables that Argo CD gives a plugin, such as
	// ARGOCD_APP_NAME, KUBE_VERSION and ARGOCD_APP_PARAMETERS. Others are ignored.
	Env map[string]string
	// Params are settings in the form of --param: NAME=VALUE or NAME=KEY=VALUE.
	Params []string
	// Policy is what the operator allows. If nil, it comes from PolicyFromEnv.
	Policy *Policy
	// WorkDir is where the work directory goes. The default is os.TempDir.
	WorkDir string
	// Init leaves the result in the work directory, for the next Request that
	// is the same but for Init.
	Init bool
	// Offline forbids network connections.
	Offline bool
	// NoCache renders without reading or writing the render cache, and checks
	// every download that can have moved.
	NoCache bool
	// Observe, if set, follows the work. It may be called from several goroutines.
	Observe func(Event)
}

type (
	// Policy is what the operator allows. No Application or repository can change it.
	Policy = policy.Policy
	// Event is a sign of progress.
	Event = render.Event
)

// PolicyFromEnv reads the policy from this process's environment. It is
// enforced if ARGOCD_APP_NAME is set there.
func PolicyFromEnv() (Policy, error) { return policy.FromEnv() }

// Render returns all of an app's manifests, or an error that keeps its cause,
// such as context.DeadlineExceeded or fs.ErrNotExist.
//
// It works in the calling process. Helm, Kustomize and Jsonnet cannot be
// stopped, so when ctx ends their work may go on in the background, and hostile
// input can exhaust the process's memory. Give untrusted input a process of its
// own, as the slipway commands do. Builds and filters need the slipway program on PATH.
//
// It changes no process-wide state but where two libraries leave no choice.
// Kustomize has one OpenAPI schema for the process, which is reset around a
// kustomization that names its own. go-jsonnet has one standard library, which
// gains faster functions that other VMs never call, unless Policy.PlainJsonnet is set.
func Render(ctx context.Context, req Request) (_ *Result, err error) {
	inner := render.Request{
		App:   render.App{Path: req.Path, Env: req.Env, Params: req.Params, Offline: req.Offline, Version: Version()},
		Files: render.Files{Root: req.Root},
		Host:  render.Host{WorkDir: req.WorkDir, NoCache: req.NoCache, Observe: req.Observe},
	}
	if req.Init {
		inner.Host.Phase = render.Init
	}
	if req.Policy == nil {
		inner.App.Policy, err = PolicyFromEnv()
	} else {
		inner.App.Policy = *req.Policy
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := inner.App.Policy.WithTimeout(ctx)
	defer cancel()
	r, err := render.Run(ctx, inner)
	if err != nil {
		return nil, err
	}
	return &Result{r.Manifests, r.Generator, r.Warnings, r.Volatile, r.Reused}, nil
}

// version is set by the linker for a release.
var version string

// Version returns slipway's version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
