package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/slipway/slipway/internal/cache"
)

// missing is a server's word that it has no such thing.
type missing struct{ error }

// failure is a Ref's last round of tries, kept so that other apps need not repeat it.
type failure struct {
	Text   string
	Outage bool
	// Retried is false after a single try, which is no answer for one who would try more.
	Retried bool
	// Requests that arrive before Until take it.
	Until time.Time
}

const (
	failurePrefix = "failure-"
	// outageMemory is how long a sidecar leaves a failing source alone, and
	// longestMemory how long at most if the source asks for more.
	outageMemory  = 3 * time.Second
	longestMemory = time.Minute
)

// failureMemory returns how long to leave a source alone after this error.
func failureMemory(err error) time.Duration {
	asked, _ := errors.AsType[throttled](err)
	return min(max(outageMemory, asked.wait), longestMemory)
}

func (f *Fetcher) failureKey(ref Ref) cache.Key { return failurePrefix + f.key(ref) }

// noteFailure keeps what is true of the source. A refusal or a deadline is the request's own.
func (f *Fetcher) noteFailure(ctx context.Context, ref Ref, err error) {
	_, isMissing := errors.AsType[missing](err)
	_, isShared := errors.AsType[sharedFailure](err)
	if ctx.Err() != nil || isShared || !isMissing && !isOutage(err) {
		return
	}
	kept := failure{Text: Redact(err.Error()), Outage: !isMissing, Retried: isMissing || mayRetry(ctx), Until: time.Now()}
	// On a laptop, the user who runs the command again wants another try.
	if kept.Outage && f.Access.Enforced {
		kept.Until = kept.Until.Add(failureMemory(err))
	}
	if data, err := json.Marshal(kept); err == nil {
		_ = f.Store.Put(f.failureKey(ref), data) // The others then try for themselves.
	}
}

// sharedFailure is another request's failure.
type sharedFailure struct{ error }

func (s sharedFailure) Unwrap() error { return s.error }

// recentFailure returns the failure that this request was waiting for, or only just missed.
func (f *Fetcher) recentFailure(ctx context.Context, ref Ref) error {
	var kept failure
	if json.Unmarshal(f.Store.Get(f.failureKey(ref)), &kept) != nil || !f.Arrived.Before(kept.Until) ||
		time.Until(kept.Until) > longestMemory || !kept.Retried && mayRetry(ctx) {
		return nil
	}
	if kept.Outage {
		return sharedFailure{transient{errors.New(kept.Text)}}
	}
	return sharedFailure{errors.New(kept.Text)}
}
