package worker

import (
	"context"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Render is render.Run in a worker of its own.
func Render(ctx context.Context, req render.Request) (*render.Result, error) {
	r, err := once(ctx, order{Request: req})
	return r.Result, err
}

// Renderer is Render or RenderHere.
type Renderer func(context.Context, render.Request) (*render.Result, error)

// Through asks the caches, and calls r only if they have no result. Redis may be nil.
func (r Renderer) Through(ctx context.Context, req render.Request, redis *cache.Redis) (*render.Result, error) {
	stores := render.Stores{Redis: redis}
	result, checked := render.Cached(req, stores)
	if result != nil {
		return result, nil
	}
	req.CacheChecked = checked
	result, err := r(ctx, req)
	if err == nil && redis != nil && result.Stored && !result.Reused {
		_ = render.Share(req, stores) // Redis reports it to its observer.
	}
	return result, err
}

// Form is render.Form in a worker of its own.
func Form(ctx context.Context, req render.Request) ([]settings.Field, error) {
	r, err := once(ctx, order{Request: req, WantForm: true})
	return r.Form, err
}

func once(ctx context.Context, task order) (reply, error) {
	if err := sandbox.AdoptOrphans(); err != nil {
		return reply{}, err
	}
	p, err := start(task.Request.WorkDir)
	if err != nil {
		return reply{}, err
	}
	defer p.close()
	return p.do(ctx, task, func(context.Context, question) bool { return true })
}
