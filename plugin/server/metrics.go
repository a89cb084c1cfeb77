package server

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/sirupsen/logrus"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
)

// metrics have no label for the app, of which there may be thousands.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	renders  *prometheus.CounterVec
	redis    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	warnings *prometheus.CounterVec
	fetches  *prometheus.CounterVec
	removals *prometheus.CounterVec
	projects projectLabels
}

func newMetrics(s *service) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)
	m.requests = add.NewCounterVec(prometheus.CounterOpts{Name: "slipway_requests_total", Help: "Requests, by method and outcome."}, []string{"method", "outcome"})
	m.requests.WithLabelValues("generate", "error") // So that the first one shows as an increase.
	m.renders = add.NewCounterVec(prometheus.CounterOpts{Name: "slipway_renders_total", Help: "Results, by generator and by cache hit, miss or shared."}, []string{"generator", "cache"})
	m.seconds = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "slipway_phase_seconds", Help: "Time in each phase of a request.", Buckets: prometheus.ExponentialBuckets(0.001, 3, 12),
	}, []string{"method", "phase"})
	m.warnings = add.NewCounterVec(prometheus.CounterOpts{
		Name: "slipway_warnings_total", Help: "Warnings in results, by project. A cached or shared result counts each time it is returned.",
	}, []string{"project"})
	m.redis = add.NewCounterVec(prometheus.CounterOpts{Name: "slipway_redis_operations_total", Help: "Calls to the shared cache."}, []string{"operation", "outcome"})
	add.NewCounterFunc(prometheus.CounterOpts{Name: "slipway_workers_replaced_total", Help: "Workers replaced after a crash or deadline."},
		func() float64 { return float64(s.workers.Replaced()) })
	gauge := func(name, help string, value func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("slipway_requests_in_flight", "Requests not yet answered.", s.running.Load)
	gauge("slipway_workers_busy", "Workers that use the CPU.", func() int64 { return int64(s.scheduler.Load().Busy) })
	gauge("slipway_requests_waiting", "Requests that wait for a worker.", func() int64 { return int64(s.scheduler.Load().Queued) })
	gauge("slipway_requests_downloading", "Requests that wait for a host.", func() int64 { return int64(s.scheduler.Load().Downloading) })
	gauge("slipway_background_renders", "Renders that go on after their deadline.",
		func() int64 { return int64(s.scheduler.Load().Background) })
	gauge("slipway_reply_memory_bytes", "Large results held in memory.", func() int64 { return s.scheduler.Load().ReplyBytes })
	gauge("slipway_archive_memory_bytes", "Repository contents held in memory.", s.store.Held)
	gauge("slipway_mirror_repositories", "Mirrors on disk.", func() int64 { return int64(s.mirrors.Usage().Mirrors) })
	gauge("slipway_mirror_bytes", "Disk space of the mirrors.", func() int64 { return s.mirrors.Usage().Bytes })
	m.addMirrorCounters(add)
	return m
}

func (m *metrics) addMirrorCounters(add promauto.Factory) {
	m.fetches = add.NewCounterVec(prometheus.CounterOpts{
		Name: "slipway_mirror_fetches_total", Help: "Commits fetched into a mirror, by outcome.",
	}, []string{"outcome"})
	m.fetches.WithLabelValues("error") // So that the first error shows as an increase.
	m.removals = add.NewCounterVec(prometheus.CounterOpts{
		Name: "slipway_mirror_removals_total", Help: "Mirrors that were evicted or damaged.",
	}, []string{"reason"})
}

// countFetch counts a missing login as an error only for a generate request, as no other request carries a login.
func (m *metrics) countFetch(method string, err error) {
	outcome := outcomeOf(err)
	if method != "generate" && errors.Is(err, fetch.ErrWantsLogin) {
		outcome = "no_login"
	}
	m.fetches.WithLabelValues(outcome).Inc()
}

func outcomeOf(err error) string {
	if err != nil {
		return "error"
	}
	return "ok"
}

func (m *metrics) count(c *call, phases map[string]time.Duration, err error) {
	m.requests.WithLabelValues(c.method, outcomeOf(err)).Inc()
	if c.result != nil {
		m.renders.WithLabelValues(c.result.Generator, string(c.trace.Source)).Inc()
	}
	// A cached result counts too. Otherwise an app would show only until its first render left the dashboard's range.
	if c.result != nil && len(c.result.Warnings) > 0 {
		project := m.projects.label(c.request.App.Env[generators.ProjectName])
		m.warnings.WithLabelValues(project).Add(float64(len(c.result.Warnings)))
	}
	for phase, took := range phases {
		m.seconds.WithLabelValues(c.method, phase).Observe(took.Seconds())
	}
}

func (m *metrics) serve(address string, log *logrus.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--metrics-address: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.WithField("address", listener.Addr().String()).Info("serving metrics")
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.WithError(err).Error("metrics are no longer served")
		}
	}()
	return func() { server.Close() }, nil
}
