package server

import (
	"context"
	"time"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
)

const (
	// sendTime is the longest that a client gets to read its reply.
	sendTime = time.Minute
	// resetTime is how long after its deadline a client gets to cancel its call.
	resetTime = 250 * time.Millisecond
)

// encoded is a reply whose bytes other requests may share.
type encoded struct {
	data []byte
	sent func()
}

// newEncoded calls done once the reply has been sent, or never will be. Only closing
// its connection takes a reply back from gRPC, so that ends a client that does not read.
func newEncoded(call context.Context, data []byte, done func()) *encoded {
	client, wait := connectionOf(call), sendTime
	if deadline, ok := call.Deadline(); ok {
		wait = min(wait, time.Until(deadline)+resetTime)
	}
	hangUp := time.AfterFunc(wait, func() { client.Close() })
	release := func() {
		hangUp.Stop()
		done()
	}
	unwatch := context.AfterFunc(client.open, release)
	return &encoded{data, func() {
		unwatch()
		release()
	}}
}

// Get and Put make it the pool of its own buffer, which is how gRPC says that it has been sent.
func (e *encoded) Get(size int) *[]byte { return new(make([]byte, size)) }
func (e *encoded) Put(*[]byte)          { e.sent() }

// codec passes an encoded reply on with no copy.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if e, ok := message.(*encoded); ok {
		return mem.BufferSlice{mem.NewBuffer(&e.data, e)}, nil
	}
	return c.CodecV2.Marshal(message)
}
