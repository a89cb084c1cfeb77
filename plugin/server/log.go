package server

import (
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/schedule"
)

// call is one request, as far as it got.
type call struct {
	method  string
	began   time.Time
	request render.Request
	// archive is what Argo CD sent. If the archive is only a marker, the request's files come from a mirror.
	archive *archive.Snapshot
	// upload lets the scheduler identify the request's files, and keep them for a render that outlives the request.
	upload schedule.Upload
	login  *fetch.AppLogin

	received, fetched time.Duration
	trace             schedule.Trace
	result            *render.Result
	// claimedDespite says why a discovery request could not be answered.
	claimedDespite error
}

func (c *call) setFiles(tree repo.Tree, upload schedule.Upload) {
	c.request.Files.Tree, c.upload = tree, upload
}

func (c *call) phases() map[string]time.Duration {
	phases := map[string]time.Duration{"receive": c.received, "total": time.Since(c.began)}
	if c.fetched > 0 {
		phases["fetch"] = c.fetched
	}
	if c.trace.Source != "" {
		phases["lookup"] = c.trace.Lookup
	}
	if c.trace.Source != "" && c.trace.Source != schedule.Hit {
		phases["wait"], phases["render"] = c.trace.Wait, c.trace.Render
	}
	return phases
}

// record writes the call's one log line, and counts it.
func (s *service) record(c *call, err error) {
	env := c.request.App.Env
	fields := logrus.Fields{"app": env[generators.AppName], "project": env[generators.ProjectName], "revision": env[generators.RevisionShort8]}
	phases := c.phases()
	for phase, took := range phases {
		fields[phase+"_ms"] = float64(took.Microseconds()/100) / 10
	}
	if c.trace.Source != "" {
		fields["cache"] = c.trace.Source
	}
	if c.archive != nil && c.archive.Marker != nil {
		fields["files"] = "mirror"
	}
	level := logrus.InfoLevel
	if c.claimedDespite != nil {
		fields["warnings"], level = []string{"claimed the app without reading it: " + c.claimedDespite.Error()}, logrus.WarnLevel
	}
	if r := c.result; r != nil {
		fields["generator"], fields["objects"] = r.Generator, len(r.Manifests)
		if r.FromRedis {
			fields["from"] = "redis"
		}
		if len(r.Volatile) > 0 {
			fields["uncached"] = r.Volatile
		}
		if len(r.Warnings) > 0 {
			fields["warnings"], level = r.Warnings, logrus.WarnLevel
		}
	}
	if err != nil {
		fields[logrus.ErrorKey], level = err.Error(), logrus.ErrorLevel
	}
	s.log.WithFields(fields).Log(level, c.method)
	s.metrics.count(c, phases, err)
}

// recordBackground logs the end of a render that went on after its deadline.
func (s *service) recordBackground(req render.Request, took time.Duration, err error) {
	env := req.App.Env
	line := s.log.WithFields(logrus.Fields{
		"app": env[generators.AppName], "project": env[generators.ProjectName], "total_ms": took.Milliseconds(),
	})
	if err != nil {
		line.WithError(err).Error("failed after the deadline")
		return
	}
	line.Warn("finished after the deadline")
}

func (s *service) observe(c *call, e render.Event) {
	level := logrus.DebugLevel
	if e.Trouble != "" {
		level = logrus.WarnLevel
	}
	if s.log.IsLevelEnabled(level) && e.Progress == "" {
		s.log.WithField("app", c.request.App.Env[generators.AppName]).Log(level, strings.TrimSpace(e.Step+e.Output+e.Trouble))
	}
}
