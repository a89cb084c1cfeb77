package fetch

import (
	"context"
	"errors"
	"time"
)

// transient marks a failure that another try may not meet.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// isOutage tells a server that is down or out of reach from one that refuses.
func isOutage(err error) bool {
	_, isTransient := errors.AsType[transient](err)
	return isTransient || errors.Is(err, errNoAddress)
}

var backoff = []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second}

type noRetriesKey struct{}

func withoutRetries(ctx context.Context) context.Context {
	return context.WithValue(ctx, noRetriesKey{}, true)
}

func retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	for tries := 0; ; tries++ {
		result, err := attempt()
		if _, again := errors.AsType[transient](err); !again || tries == len(backoff) || ctx.Value(noRetriesKey{}) != nil {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(backoff[tries]):
		}
	}
}
