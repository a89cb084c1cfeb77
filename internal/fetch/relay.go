package fetch

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/sandbox"
)

// A build's tools fetch through the worker, which alone has the credentials and
// the cache. They share one inherited socket, and pass a connection of their
// own over it for each download.

type relayed struct {
	Download Download
	Error    string
}

const (
	maxRelayedRef = 64 << 10
	// maxRelayed bounds one build's downloads at once, as each is held in memory.
	maxRelayed = 8
)

// Relay answers Relayed getters until the returned function is called. The
// file is for the build to inherit.
func Relay(ctx context.Context, getter Getter) (shared *os.File, stop func(), err error) {
	ours, shared, err := sandbox.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		var answers errgroup.Group
		answers.SetLimit(maxRelayed)
		for {
			file, err := sandbox.ReceiveFile(ours)
			if err != nil {
				return
			}
			conn, err := net.FileConn(file)
			file.Close()
			if err == nil {
				answers.Go(func() error { return answer(ctx, getter, conn) })
			}
		}
	}()
	return shared, func() { cancel(); ours.Close(); shared.Close() }, nil
}

func answer(ctx context.Context, getter Getter, conn net.Conn) error {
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
	return gob.NewEncoder(conn).Encode(reply)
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
