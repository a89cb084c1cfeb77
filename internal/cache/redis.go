package cache

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/slipway/slipway/internal/limit"
)

const (
	redisPrefix = "slipway:"
	getTimeout  = 500 * time.Millisecond
	putTimeout  = 2 * time.Second
	// restTime is how long Redis is left alone after it failed to answer.
	restTime = 2 * time.Second
)

// Outcome is how a call to Redis ended.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "ok"
	Absent   Outcome = "miss"
	Rejected Outcome = "rejected" // The entry was not sealed with our key, for this name.
	TooLarge Outcome = "too_large"
	Failed   Outcome = "error"
	Skipped  Outcome = "skipped" // Redis failed a moment ago.
)

// Redis holds entries for all replicas. A failure of the server, or an entry that
// someone has changed, causes a cache miss and nothing worse.
type Redis struct {
	Address string
	// Observe is told of each get and put.
	Observe func(operation string, outcome Outcome, err error)

	client   *redis.Client
	sealer   sealer
	lifetime time.Duration
	maxEntry limit.Size
	// restUntil is the time, in Unix nanoseconds, until which calls are skipped. It is zero while Redis answers.
	restUntil atomic.Int64
}

// Close ends the connections.
func (r *Redis) Close() { _ = r.client.Close() } // Nothing is left to write.

// Lifetime returns how long an entry lasts.
func (r *Redis) Lifetime() time.Duration { return r.lifetime }

// name returns the Redis key for a cache key. All the entries of an app share a prefix, so that they can be cleared.
func (r *Redis) name(key Key) string {
	app, _, _ := strings.Cut(string(key), "-")
	return r.prefix(Key(app+"-")) + r.sealer.hide(string(key))
}

func (r *Redis) prefix(app Key) string {
	if app == "" {
		return redisPrefix
	}
	return redisPrefix + r.sealer.hide(string(app)) + ":"
}

// Store returns r as a Store that asks admit before it unpacks an entry.
func (r *Redis) Store(admit Admit) Store { return redisStore{r, admit} }

type redisStore struct {
	*Redis
	admit Admit
}

func (s redisStore) Get(key Key) []byte {
	name := s.name(key)
	var sealed []byte
	if s.call("get", getTimeout, func(ctx context.Context) (err error) {
		// Only a range is read, because another client could have stored a value of any size.
		sealed, err = s.client.GetRange(ctx, name, 0, int64(s.maxEntry)).Bytes()
		return err
	}) != nil {
		return nil
	}
	if len(sealed) == 0 {
		s.Observe("get", Absent, nil)
		return nil
	}
	data, err := s.sealer.open(name, sealed, s.admit)
	switch {
	case err != nil:
		s.Observe("get", Rejected, err)
	case data == nil:
		s.Observe("get", Absent, nil)
	default:
		s.Observe("get", Done, nil)
	}
	return data
}

func (s redisStore) Put(key Key, data []byte) error {
	name := s.name(key)
	sealed := s.sealer.seal(name, data, s.lifetime)
	if len(sealed) > int(s.maxEntry) {
		s.Observe("put", TooLarge, nil)
		return nil
	}
	err := s.call("put", putTimeout, func(ctx context.Context) error { return s.client.Set(ctx, name, sealed, s.lifetime).Err() })
	if err == nil {
		s.Observe("put", Done, nil)
	}
	return err
}

var errResting = errors.New("redis failed a moment ago")

// call runs a command, and reports a failure to Observe. While Redis does not
// answer, only one call in each restTime waits for it.
func (r *Redis) call(operation string, timeout time.Duration, command func(context.Context) error) error {
	now := time.Now()
	until := r.restUntil.Load()
	if until != 0 && (now.UnixNano() < until || !r.restUntil.CompareAndSwap(until, now.Add(restTime).UnixNano())) {
		r.Observe(operation, Skipped, nil)
		return errResting
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	err := command(ctx)
	if _, answered := errors.AsType[redis.Error](err); err == nil || answered {
		r.restUntil.Store(0)
	} else {
		r.restUntil.Store(time.Now().Add(restTime).UnixNano())
	}
	if err != nil {
		r.Observe(operation, Failed, r.explain(err))
	}
	return err
}

func (r *Redis) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Redis at %s: %w", r.Address, err)
}
