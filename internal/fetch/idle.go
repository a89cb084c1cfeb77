package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

const defaultIdleTime = 10 * time.Second

func (f *Fetcher) idleTime() time.Duration { return cmp.Or(f.IdleTimeout, defaultIdleTime) }

// answerTime is longer, as a server may have to make an index or a pack before its first byte.
func (f *Fetcher) answerTime() time.Duration { return 3 * f.idleTime() }

var errStalled = errors.New("stalled")

func stalled(host string, after time.Duration) error {
	return transient{fmt.Errorf("the download from %s %w: nothing came for %s", host, errStalled, after)}
}

// body is a reply's, with a limit on each read, and errors that name the host.
type body struct {
	io.ReadCloser
	host string
	idle time.Duration
	ctx  context.Context
	stop context.CancelCauseFunc
}

func (b *body) Read(p []byte) (int, error) {
	defer time.AfterFunc(b.idle, func() { b.stop(errStalled) }).Stop()
	n, err := b.ReadCloser.Read(p)
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(context.Cause(b.ctx), errStalled):
		return n, stalled(b.host, b.idle)
	}
	return n, transient{fmt.Errorf("the download from %s broke off: %w", b.host, err)}
}

func (b *body) Close() error {
	defer b.stop(nil)
	return b.ReadCloser.Close()
}
