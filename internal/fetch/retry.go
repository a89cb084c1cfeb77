package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// transient marks a failure that another try may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// isOutage tells a server that is down or out of reach from one that refuses.
func isOutage(err error) bool {
	_, isTransient := errors.AsType[transient](err)
	return isTransient || errors.Is(err, errNoAddress) || errors.Is(err, ErrTokenOutage)
}

func isTransientStatus(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError
}

// throttled is a server's request to stay away for a while.
type throttled struct {
	error
	wait time.Duration
}

// throttling returns an error if a reply has a Retry-After.
func throttling(host string, reply *http.Response) error {
	if reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return nil
	}
	text := reply.Header.Get("Retry-After")
	seconds, _ := strconv.ParseUint(text, 10, 31)
	wait := time.Duration(seconds) * time.Second
	if date, err := http.ParseTime(text); err == nil {
		wait = time.Until(date)
	}
	if wait <= 0 {
		return nil
	}
	err := fmt.Errorf("%s answered %d %s, and asks to wait %s", host, reply.StatusCode, http.StatusText(reply.StatusCode), wait.Round(time.Second))
	return transient{throttled{err, wait}}
}

var backoff = []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second}

type noRetriesKey struct{}

func withoutRetries(ctx context.Context) context.Context {
	return context.WithValue(ctx, noRetriesKey{}, true)
}

func mayRetry(ctx context.Context) bool { return ctx.Value(noRetriesKey{}) == nil }

// longestWait bounds a Retry-After where there is no deadline.
const longestWait = 5 * time.Minute

func retry[T any](ctx context.Context, f *Fetcher, attempt func() (T, error)) (T, error) {
	for tries := 0; ; tries++ {
		result, err := attempt()
		if _, again := errors.AsType[transient](err); !again || tries == len(backoff) || !mayRetry(ctx) {
			return result, err
		}
		asked, _ := errors.AsType[throttled](err)
		wait := max(backoff[tries], asked.wait)
		if wait > longestWait || !f.Deadline.IsZero() && wait > time.Until(f.Deadline) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait):
		}
	}
}
