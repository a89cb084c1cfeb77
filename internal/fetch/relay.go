package fetch

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"

	"github.com/slipway/slipway/internal/sandbox"
)

// A build's tools fetch through the worker, which alone has the credentials and
// the cache. They share one inherited socket, and pass a connection of their
// own over it for each download.

type relayed struct {
	Download Download
	Error    string
}

const maxRelayedRef = 64 << 10

// Relay answers Relayed getters until the returned function is called. The
// file is for the build to inherit.
func Relay(ctx context.Context, getter Getter) (shared *os.File, stop func(), err error) {
	ours, shared, err := sandbox.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for {
			file, err := sandbox.ReceiveFile(ours)
			if err != nil {
				return
			}
			conn, err := net.FileConn(file)
			file.Close()
			if err == nil {
				answer(ctx, getter, conn)
			}
		}
	}()
	return shared, func() { cancel(); ours.Close(); shared.Close() }, nil
}

func answer(ctx context.Context, getter Getter, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var ref Ref
	var reply relayed
	err := gob.NewDecoder(io.LimitReader(conn, maxRelayedRef)).Decode(&ref)
	if err == nil {
		reply.Download, err = getter.Get(ctx, ref)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	_ = gob.NewEncoder(conn).Encode(reply) // The tool may have gone.
}

// Relayed is the Getter of a tool inside a build.
type Relayed struct{ Shared func() (*net.UnixConn, error) }

// Get implements Getter.
func (r Relayed) Get(_ context.Context, ref Ref) (Download, error) {
	shared, err := r.Shared()
	if err != nil {
		return Download{}, errors.New(ref.String() + ": can be fetched only in a build, from a process that keeps its inherited descriptors")
	}
	ours, theirs, err := sandbox.SocketPair()
	if err != nil {
		return Download{}, err
	}
	defer ours.Close()
	err = sandbox.SendFile(shared, theirs)
	theirs.Close()
	var reply relayed
	if err == nil {
		err = errors.Join(gob.NewEncoder(ours).Encode(ref), gob.NewDecoder(ours).Decode(&reply))
	}
	if reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Download, err
}
