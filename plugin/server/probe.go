package server

import (
	"context"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/slipway/slipway/internal/cache"
)

// Dial connects to a plugin's socket, whatever characters its path holds.
func Dial(socket string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///localhost", append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}))...)
}

// healthCheck also fails if no render could write its files.
type healthCheck struct {
	*health.Server
	workDir string
}

func (h healthCheck) Check(ctx context.Context, req *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	if err := cache.CheckWritable(h.workDir); err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return h.Server.Check(ctx, req)
}

// Probe returns nil if the plugin is serving.
func Probe(ctx context.Context, id Identity) error {
	socket, err := id.Socket()
	if err != nil {
		return err
	}
	conn, err := Dial(socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	reply, err := healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{})
	if status.Code(err) == codes.FailedPrecondition {
		return fmt.Errorf("%s: %s", socket, status.Convert(err).Message())
	}
	if err != nil {
		return fmt.Errorf("%s: no answer: %s", socket, status.Convert(err).Message())
	}
	if reply.GetStatus() != healthpb.HealthCheckResponse_SERVING {
		return fmt.Errorf("%s: the server is shutting down", socket)
	}
	return nil
}
