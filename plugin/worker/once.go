package worker

import (
	"context"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/plugin"
)

// Render is plugin.Render in a worker of its own. The request needs a Policy.
func Render(ctx context.Context, req plugin.Request) (*plugin.Result, error) {
	if result := plugin.Stored(&req); result != nil {
		return result, nil
	}
	r, err := once(ctx, order{Request: req})
	return r.Result, err
}

// Parameters is plugin.Parameters in a worker of its own. The request needs a Policy.
func Parameters(ctx context.Context, req plugin.Request) ([]plugin.Parameter, error) {
	r, err := once(ctx, order{Request: req, Announce: true})
	return r.Parameters, err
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
