package server

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/render"
)

// useRedis counts the calls to Redis, and follows `slipway cache clear` on any replica.
func (s *service) useRedis(ctx context.Context) {
	// An alert sees a counter's first step only if it was there before.
	s.metrics.redis.WithLabelValues("get", string(cache.Rejected))
	s.metrics.redis.WithLabelValues("get", string(cache.Failed))
	complaints := rate.Sometimes{Interval: time.Minute}
	s.config.Redis.Observe = func(operation string, outcome cache.Outcome, err error) {
		s.metrics.redis.WithLabelValues(operation, string(outcome)).Inc()
		if err != nil {
			complaints.Do(func() { s.log.WithError(err).Warn("cannot use the shared cache") })
		}
	}
	go s.config.Redis.OnClear(ctx, func(app string) {
		s.scheduler.Forget(app)
		if _, _, err := render.Clear(s.config.Policy, app); err != nil {
			s.log.WithError(err).Error("cannot clear the cache")
			return
		}
		s.log.WithField("app", app).Info("cleared the cache")
	})
}
