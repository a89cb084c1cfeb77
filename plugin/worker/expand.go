package worker

import (
	"context"
	"strings"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
)

// Expansion is an ApplicationSet and its appset.World, in a form that can be sent to a worker.
type Expansion struct {
	Set                            render.Manifest
	Clusters, Answers              []render.Manifest
	HiddenDirectories, NewGlobbing bool

	// openRepository stays in the parent.
	openRepository func(ctx context.Context, url, revision string) (*repo.FS, error)
}

// ExpandTask returns the Task that expands a set. The manifests of its Result are the Applications.
func ExpandTask(req render.Request, set manifest.Object, world appset.World) Task {
	e := &Expansion{
		Set:               render.Encode(set),
		Answers:           render.EncodeAll(world.Answers),
		HiddenDirectories: world.HiddenDirectories,
		NewGlobbing:       world.NewGlobbing,
		openRepository:    world.Repo,
	}
	// There may be thousands of clusters, and most sets have no generator for them.
	if strings.Contains(e.Set.JSON, `"clusters"`) {
		e.Clusters = render.EncodeAll(world.Clusters)
	}
	// An error about a limit starts with the Path.
	app := render.App{Path: "the expansion", Env: req.App.Env, Policy: req.App.Policy, Preview: req.App.Preview}
	return Task{Kind: Expand, Request: render.Request{App: app, Host: req.Host}, Expansion: e}
}

func (c *child) expand(app render.App, e *Expansion) (*render.Result, error) {
	sets, err := render.Objects([]render.Manifest{e.Set})
	if err != nil {
		return nil, err
	}
	clusters, err := render.Objects(e.Clusters)
	if err != nil {
		return nil, err
	}
	answers, err := render.Objects(e.Answers)
	if err != nil {
		return nil, err
	}
	repositories := parentRepositories{child: c, opened: map[repositoryID]*repo.FS{}}
	world := appset.World{
		Repo: repositories.open, Clusters: clusters, Answers: answers, HiddenDirectories: e.HiddenDirectories, NewGlobbing: e.NewGlobbing,
	}
	apps, err := appset.Options{MaxOutput: app.Policy.Limits.Output, Preview: app.Preview}.Expand(c.ctx, sets[0], world)
	if err != nil {
		return nil, err
	}
	return &render.Result{Manifests: render.EncodeAll(apps)}, nil
}
