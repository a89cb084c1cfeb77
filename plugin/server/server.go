// Package server serves Argo CD's config management plugin protocol, in place
// of argocd-cmp-server. It is not a public API.
package server

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/schedule"
	"github.com/slipway/slipway/internal/watchdog"
	"github.com/slipway/slipway/plugin"
	"github.com/slipway/slipway/plugin/server/cmp"
	"github.com/slipway/slipway/plugin/worker"
)

// window is how far a client may send ahead of the inflater. It is fixed, as
// gRPC would otherwise let each of many requests buffer 16 MB.
const window = 512 << 10

// Run serves until ctx ends, and then finishes the requests that are running.
func Run(ctx context.Context, c Config, log *logrus.Logger) error {
	spill := &cache.Spill{Parent: c.WorkDir}
	defer spill.Close()
	if _, err := spill.Dir(); err != nil {
		return err
	}
	s := &service{config: c, log: log, idle: watchdog.TuneMemory(), store: &archive.Store{Dir: spill.Dir, Budget: int64(c.ArchiveMemory)}}
	s.metrics, s.mirrors = newMetrics(s), s.newMirrors()
	defer s.mirrors.Close()
	s.hasDiscovery = slices.ContainsFunc(c.allPlugins(), func(p argocd.Plugin) bool { return p.Discovery })
	// This outlasts ctx, for the requests that are still running then.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	var err error
	s.workers, err = worker.NewPool(c.Workers, c.WorkDir)
	if err != nil {
		return err
	}
	defer s.workers.Close()
	s.scheduler = schedule.New(s.workers, schedule.Options{
		CPUSlots: c.Workers, SpareSlot: true, ReplyMemory: int64(c.ReplyMemory),
		MaxBackground: c.Background, BackgroundDone: s.recordBackground, Redis: c.Redis,
	})
	defer s.scheduler.Close()
	go sandbox.ReapOrphans(life)
	if err := s.workers.Warm(); err != nil {
		return err
	}
	if c.Redis != nil {
		s.useRedis(life)
	}
	if c.MetricsAddress != "" {
		stop, err := s.metrics.serve(c.MetricsAddress, log)
		if err != nil {
			return err
		}
		defer stop()
	}
	return s.serve(ctx)
}

func (s *service) serve(ctx context.Context) (err error) {
	plugins, status := s.config.allPlugins(), health.NewServer()
	failed := make(chan error, len(plugins))
	var servers []*grpc.Server
	var sockets []string
	for _, p := range plugins {
		listener, err := listen(Identity{Name: p.Name})
		if err != nil {
			s.stop(servers)
			return err
		}
		defer s.linkAliases(listener.Addr().String(), p.Aliases)()
		server := s.newServer(p, status)
		servers, sockets = append(servers, server), append(sockets, listener.Addr().String())
		go func() { failed <- server.Serve(connectionListener{listener}) }()
	}
	defer s.guardSockets(sockets)()
	s.log.WithFields(logrus.Fields{"socket": strings.Join(sockets, " "), "version": plugin.Version(), "workers": s.config.Workers}).Info("serving")
	select {
	case err = <-failed:
	case <-ctx.Done():
		s.log.Info("finishing the running requests")
		status.Shutdown()
	}
	s.stop(servers)
	return err
}

func (s *service) newServer(p argocd.Plugin, status *health.Server) *grpc.Server {
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(s.config.maxMessageMB<<20), grpc.MaxSendMsgSize(s.config.maxMessageMB<<20),
		// gRPC's own minimum would drop a long call for the repo-server's pings.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: s.config.minKeepalive, PermitWithoutStream: true}),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.WaitForHandlers(true), grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(grpcproto.Name)}),
	)
	cmp.RegisterConfigManagementPluginServiceServer(server, &socket{service: s, plugin: p})
	healthpb.RegisterHealthServer(server, healthCheck{status, s.config.WorkDir})
	reflection.Register(server)
	return server
}

// stop waits only for our own calls, as a health watch never ends by itself.
func (s *service) stop(servers []*grpc.Server) {
	for _, server := range servers {
		go server.GracefulStop()
	}
	s.waitForCalls()
	for _, server := range servers {
		defer time.AfterFunc(replyTime, server.Stop).Stop()
	}
	for _, server := range servers {
		server.GracefulStop()
	}
}

// replyTime is how long a finished call's reply gets to arrive at shutdown.
const replyTime = 5 * time.Second

func (s *service) waitForCalls() {
	for s.running.Load() > 0 {
		time.Sleep(10 * time.Millisecond)
	}
}
