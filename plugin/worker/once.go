package worker

import (
	"context"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Render is render.Run in a worker of its own.
func Render(ctx context.Context, req render.Request) (*render.Result, error) {
	result, checked := render.Cached(req)
	if result != nil {
		return result, nil
	}
	req.CacheChecked = checked
	r, err := once(ctx, order{Request: req})
	return r.Result, err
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
	return p.do(ctx, task)
}
