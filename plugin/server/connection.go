package server

import (
	"context"
	"net"

	"google.golang.org/grpc/peer"
)

// connection is a client's connection, which says when it has been closed. gRPC
// does not, and then drops its unsent replies without returning their buffers.
type connection struct {
	net.Conn
	// open ends when the connection is closed.
	open       context.Context
	markClosed context.CancelFunc
}

func (c *connection) Close() error {
	c.markClosed()
	return c.Conn.Close()
}

// RemoteAddr is all that gRPC tells a handler of its connection.
func (c *connection) RemoteAddr() net.Addr { return clientAddress{c.Conn.RemoteAddr(), c} }

type clientAddress struct {
	net.Addr
	connection *connection
}

// connectionOf returns the connection of a call that came through a connectionListener.
func connectionOf(call context.Context) *connection {
	client, _ := peer.FromContext(call)
	return client.Addr.(clientAddress).connection
}

type connectionListener struct{ net.Listener }

func (l connectionListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: accepted}
	c.open, c.markClosed = context.WithCancel(context.Background())
	return c, nil
}
