package schedule

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/plugin/worker"
)

// Expand returns an ApplicationSet's Applications, and how long the set waited for its turn. A worker expands
// the set, under the request's policy and with its preview. This process calls world.Repo, and does every read.
func (s *Scheduler) Expand(
	ctx context.Context, req render.Request, set manifest.Object, world appset.World,
) (apps []manifest.Object, waited time.Duration, err error) {
	began := time.Now()
	task := worker.ExpandTask(req, set, world)
	j := s.newJob(task.Request)
	defer j.reply.release()
	result, err := j.result(ctx, task)
	waited = time.Since(began) - j.trace.Render
	if err != nil {
		return nil, waited, err
	}
	apps, err = render.Objects(result.Manifests)
	return apps, waited, err
}
