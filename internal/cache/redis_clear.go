package cache

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// clearChannel tells each replica to clear its disk cache too. Otherwise the replica would copy its entries back to Redis.
const clearChannel = redisPrefix + "clear"

// Usage counts slipway's entries.
func (r *Redis) Usage(ctx context.Context) (Usage, error) {
	return r.scan(ctx, "", func(redis.Pipeliner, string) {})
}

// Clear removes an app's entries, or all if it is "". It returns how many replicas were told to do the same.
func (r *Redis) Clear(ctx context.Context, app string) (u Usage, replicas int64, err error) {
	replicas, err = r.client.Publish(ctx, clearChannel, r.sealer.seal(clearChannel, []byte(app), time.Minute)).Result()
	if err != nil {
		return u, 0, r.explain(err)
	}
	u, err = r.scan(ctx, app, func(batch redis.Pipeliner, name string) { batch.Unlink(ctx, name) })
	return u, replicas, err
}

// scan measures an app's entries. The function each may add a command for every entry to the same batch.
func (r *Redis) scan(ctx context.Context, app string, each func(batch redis.Pipeliner, name string)) (u Usage, err error) {
	batch := r.client.Pipeline()
	sizes := map[string]*redis.IntCmd{}
	names := r.client.Scan(ctx, 0, r.prefix(AppPrefix(app))+"*", 1000).Iterator()
	for name := range names.Vals(ctx) {
		if sizes[name] == nil {
			sizes[name] = batch.MemoryUsage(ctx, name)
			each(batch, name)
		}
	}
	if err := names.Err(); err != nil {
		return u, r.explain(err)
	}
	commands, _ := batch.Exec(ctx) // Each has its own error.
	for _, command := range commands {
		if err := command.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return u, r.explain(err)
		}
	}
	for _, size := range sizes {
		u.Entries, u.Bytes = u.Entries+1, u.Bytes+size.Val()
	}
	return u, nil
}

// OnClear calls cleared for each Clear that any replica makes, until ctx ends.
func (r *Redis) OnClear(ctx context.Context, cleared func(app string)) {
	subscription := r.client.Subscribe(ctx, clearChannel)
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	for message := range subscription.Channel(redis.WithChannelSize(1)) {
		if app, _ := r.sealer.open(clearChannel, []byte(message.Payload), nil); app != nil {
			cleared(string(app))
		}
	}
}
