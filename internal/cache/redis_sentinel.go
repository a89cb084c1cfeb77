package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/redis/go-redis/v9"
)

// parseSentinelURL returns the options of a client that asks the sentinels for the master
// whenever it connects. The library's failover client waits for every sentinel, even one that never answers.
func parseSentinelURL(text string) (*redis.Options, error) {
	url, err := redis.ParseFailoverURL(text)
	if err != nil {
		return nil, err
	}
	if url.TLSConfig != nil {
		url.TLSConfig.ServerName = "" // Each sentinel and the master has its own host name.
	}
	// The library takes the URL's login for the sentinels alone.
	master := &redis.Options{
		Username: cmp.Or(url.Username, url.SentinelUsername), Password: cmp.Or(url.Password, url.SentinelPassword),
		DB: url.DB, TLSConfig: url.TLSConfig, DialTimeout: url.DialTimeout, ReadTimeout: url.ReadTimeout, WriteTimeout: url.WriteTimeout,
	}
	url.SentinelPassword = cmp.Or(os.Getenv("SLIPWAY_REDIS_SENTINEL_PASSWORD"), url.SentinelPassword)
	dial := redis.NewDialer(master)
	master.Dialer = func(ctx context.Context, network, _ string) (net.Conn, error) {
		address, err := findMaster(ctx, url)
		if err != nil {
			return nil, err
		}
		return dial(ctx, network, address)
	}
	return master, nil
}

// findMaster asks all the sentinels at once, and takes the first address.
func findMaster(ctx context.Context, url *redis.FailoverOptions) (string, error) {
	type answer struct {
		hostAndPort []string
		err         error
	}
	answers := make(chan answer, len(url.SentinelAddrs))
	for _, address := range url.SentinelAddrs {
		sentinel := redis.NewSentinelClient(failFast(&redis.Options{
			Addr: address, Username: url.SentinelUsername, Password: url.SentinelPassword, TLSConfig: url.TLSConfig,
		}))
		defer sentinel.Close()
		go func() {
			hostAndPort, err := sentinel.GetMasterAddrByName(ctx, url.MasterName).Result()
			answers <- answer{hostAndPort, err}
		}()
	}
	var problems error
	for range url.SentinelAddrs {
		a := <-answers
		if a.err == nil && len(a.hostAndPort) == 2 {
			return net.JoinHostPort(a.hostAndPort[0], a.hostAndPort[1]), nil
		}
		problems = errors.Join(problems, a.err)
	}
	return "", fmt.Errorf("no sentinel names the master %s: %w", url.MasterName, problems)
}
