package sidecar

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	protocol "github.com/slipway/slipway/plugin/server/cmp"
)

// Stalled is a client that has sent its request, and reads only the start of the reply.
type Stalled struct {
	net.Conn
	stream grpc.ClientStreamingClient[protocol.Upload, protocol.Manifests]
	frozen atomic.Bool
}

// Stall sends an app on a connection of its own.
func Stall(ctx context.Context, t testing.TB, socket string, app App) (*Stalled, error) {
	raw, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	s := &Stalled{Conn: raw}
	conn, err := grpc.NewClient("passthrough:///localhost", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(64<<10), grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return s, nil }))
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { conn.Close() })
	s.stream, err = protocol.NewConfigManagementPluginServiceClient(conn).GenerateManifest(ctx)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(s.stream.Send(app.Header()), s.stream.Send(Chunk(app.Archive)), s.stream.CloseSend())
}

// AwaitReply returns once the server has begun to send its reply.
func (s *Stalled) AwaitReply() error {
	_, err := s.stream.Header()
	return err
}

// Freeze keeps the client from telling the server anything more, such as that it gives up.
func (s *Stalled) Freeze() { s.frozen.Store(true) }

func (s *Stalled) Write(data []byte) (int, error) {
	if s.frozen.Load() {
		return len(data), nil
	}
	return s.Conn.Write(data)
}
