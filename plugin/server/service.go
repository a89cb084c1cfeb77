package server

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/printable"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/schedule"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/watchdog"
	"github.com/slipway/slipway/plugin"
	"github.com/slipway/slipway/plugin/server/cmp"
	"github.com/slipway/slipway/plugin/worker"
)

// maxError keeps an error within what gRPC clients accept as a trailer.
const maxError = 4000

// service is what all the sockets share.
type service struct {
	config    Config
	log       *logrus.Logger
	workers   *worker.Pool
	scheduler *schedule.Scheduler
	store     *archive.Store
	mirrors   *mirror.Store
	metrics   *metrics
	idle      *watchdog.Idle
	running   atomic.Int64
	// logins is filled only if some plugin has discovery.
	logins       keptLogins
	hasDiscovery bool
}

// socket answers for one plugin.
type socket struct {
	cmp.UnimplementedConfigManagementPluginServiceServer
	*service
	plugin argocd.Plugin
	claims claims
}

// provideGitCreds is true for every plugin when the server has --provide-git-creds, since any plugin may need the mirror.
func (s *socket) provideGitCreds() bool { return s.plugin.ProvideGitCreds || s.config.ProvideGitCreds }

func (s *socket) CheckPluginConfiguration(context.Context, *emptypb.Empty) (*cmp.Configuration, error) {
	return &cmp.Configuration{DiscoveryConfigured: s.plugin.Discovery, ProvideGitCreds: s.provideGitCreds()}, nil
}

// MatchRepository declines with both flags false, so that an Application that
// names the plugin needs no slipway.yaml. Before 2.13 that is also the only
// way to say that discovery is off.
func (s *socket) MatchRepository(stream grpc.ClientStreamingServer[cmp.Upload, cmp.Match]) error {
	if !s.plugin.Discovery {
		for {
			if _, err := stream.Recv(); err != nil {
				return stream.SendAndClose(&cmp.Match{})
			}
		}
	}
	return handle(s, "match", stream, s.match)
}

func (s *socket) GenerateManifest(stream grpc.ClientStreamingServer[cmp.Upload, cmp.Manifests]) error {
	return handle(s, "generate", stream, func(ctx context.Context, c *call) (*encoded, error) {
		mustConfirm := s.mustConfirm(c)
		answer, err := withFiles(ctx, s, c, func() (answer schedule.Answer, err error) {
			if mustConfirm {
				if err := s.confirm(ctx, c); err != nil {
					return answer, err
				}
			}
			answer, c.trace, err = s.scheduler.Answer(ctx, c.request, c.upload)
			return answer, err
		})
		c.result = answer.Result
		s.keepLogin(ctx, c)
		if err != nil {
			return nil, err
		}
		encode := encodeManifests
		if c.archive.Marker != nil {
			encode = encodeInLists
		}
		data := answer.Encoded(encode)
		if len(data) > s.config.maxMessageMB<<20 {
			answer.Done()
			return nil, fmt.Errorf("the manifests take %d MiB, over the limit of %d for one message; raise ARGOCD_GRPC_MAX_SIZE_MB in the sidecar and in Argo CD", len(data)>>20+1, s.config.maxMessageMB)
		}
		return newEncoded(stream.Context(), data, answer.Done), nil
	})
}

func (s *socket) GetParametersAnnouncement(stream grpc.ClientStreamingServer[cmp.Upload, cmp.Form]) error {
	return handle(s, "parameters", stream, func(ctx context.Context, c *call) (*cmp.Form, error) {
		parameters, err := withFiles(ctx, s, c, func() ([]settings.Field, error) { return s.scheduler.Form(ctx, c.request) })
		form := &cmp.Form{}
		for _, p := range parameters {
			form.Fields = append(form.Fields, &cmp.Field{
				Name: p.Name, Title: p.Title, Tooltip: p.Tooltip, Required: p.Required, ItemType: p.ItemType, CollectionType: p.CollectionType,
				Text: p.String, Array: p.Array, Map: p.Map,
			})
		}
		return form, err
	})
}

// handle receives a repository, answers from it, and logs the call.
func handle[Reply cmp.Match | cmp.Form | encoded](s *socket, method string, stream uploads, answer func(context.Context, *call) (*Reply, error)) error {
	s.running.Add(1)
	defer s.running.Add(-1)
	defer s.idle.Busy()()
	ctx, cancel := aheadOfCaller(stream.Context(), method)
	defer cancel()
	c := &call{method: method, began: time.Now()}
	c.request = render.Request{
		App:  render.App{Policy: s.config.Policy, Version: plugin.Version()},
		Host: render.Host{WorkDir: s.config.WorkDir, Arrived: c.began, Observe: func(e render.Event) { s.observe(c, e) }},
	}
	var err error
	c.archive, err = s.receive(stream, &c.request)
	c.received = time.Since(c.began)
	var reply *Reply
	if err == nil {
		// Freeing a large one takes a while, and the reply need not wait.
		defer func() { go c.archive.Close() }()
		s.takeLogin(c)
		s.plugin.Configure(&c.request)
		reply, err = answer(ctx, c)
	}
	s.record(c, err)
	if err != nil {
		message := printable.Text(err.Error())
		if len(message) > maxError {
			message = message[:maxError/2] + " … " + message[len(message)-maxError/2:]
		}
		return status.Error(codes.Unknown, strings.ToValidUTF8(message, ""))
	}
	return stream.SendMsg(reply)
}

// aheadOfCaller ends early enough for our error, which names the step, to
// arrive before the caller gives up with one that does not.
func aheadOfCaller(ctx context.Context, method string) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	left := time.Until(deadline)
	ahead := min(500*time.Millisecond, left/8)
	if method != "generate" { // These wait for their worker to stop.
		ahead = min(watchdog.StopTime+ahead, left/2)
	}
	return context.WithTimeoutCause(ctx, left-ahead, cause.Reword(schedule.ErrDeadline,
		"gave up ahead of Argo CD's deadline of "+left.Round(time.Second).String()+"; raise it with --repo-server-timeout-seconds on the controller and the API server"))
}
