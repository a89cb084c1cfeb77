package cache

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/slipway/slipway/internal/limit"
)

// KeyFileVariable names the secret that seals shared entries.
const KeyFileVariable = "SLIPWAY_CACHE_KEY_FILE"

const (
	urlVariable = "SLIPWAY_REDIS_URL"
	minSecret   = 32
	// connections also bounds how many entries are on their way into memory.
	connections = 8
)

// RedisFromEnv returns the Redis that this process's environment names, or nil. It does not connect.
func RedisFromEnv() (*Redis, error) {
	address := os.Getenv(urlVariable)
	if address == "" {
		return nil, nil
	}
	r := &Redis{lifetime: 24 * time.Hour, maxEntry: 8 << 20, Observe: func(string, Outcome, error) {}}
	secret, err := readSecret()
	err = errors.Join(err,
		limit.FromEnv("SLIPWAY_REDIS_TTL", &r.lifetime, limit.ParseDuration),
		limit.FromEnv("SLIPWAY_REDIS_MAX_ENTRY_SIZE", &r.maxEntry, limit.ParseSize),
	)
	switch {
	case err != nil:
		return nil, err
	case r.lifetime < time.Second || r.maxEntry == 0:
		return nil, errors.New("SLIPWAY_REDIS_TTL and SLIPWAY_REDIS_MAX_ENTRY_SIZE cannot be turned off")
	}
	r.sealer, err = newSealer(secret)
	if err != nil {
		return nil, err
	}
	r.client, r.Address, err = newClient(address)
	if err != nil {
		return nil, err
	}
	logging.Disable() // Its errors reach Observe.
	return r, nil
}

func readSecret() ([]byte, error) {
	name := os.Getenv(KeyFileVariable)
	if name == "" {
		return nil, fmt.Errorf("%s needs %s, a file of at least %d random bytes that all replicas share", urlVariable, KeyFileVariable, minSecret)
	}
	secret, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", KeyFileVariable, err)
	}
	secret = bytes.TrimSpace(secret)
	if len(secret) < minSecret {
		return nil, fmt.Errorf("%s: %s holds %d bytes, and needs at least %d random ones", KeyFileVariable, name, len(secret), minSecret)
	}
	return secret, nil
}

// newClient also returns the server's address, with no password.
func newClient(text string) (*redis.Client, string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" {
		// The parser's error would repeat the password.
		return nil, "", fmt.Errorf("%s: is not a URL such as redis://HOST:6379, or rediss:// for TLS", urlVariable)
	}
	if u.Query().Has("master_name") {
		client, err := sentinelClient(text)
		return client, u.Host, err
	}
	o, err := redis.ParseURL(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", urlVariable, err)
	}
	o.Password = cmp.Or(os.Getenv("SLIPWAY_REDIS_PASSWORD"), o.Password)
	o.Protocol, o.DisableIdentity, o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = 2, true, true, -1, 1, connections
	if err := trust(o.TLSConfig); err != nil {
		return nil, "", err
	}
	return redis.NewClient(o), u.Host, nil
}

func sentinelClient(text string) (*redis.Client, error) {
	o, err := redis.ParseFailoverURL(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", urlVariable, err)
	}
	// The library takes the URL's login for the sentinels alone.
	o.Username, o.Password = cmp.Or(o.Username, o.SentinelUsername), cmp.Or(os.Getenv("SLIPWAY_REDIS_PASSWORD"), o.Password, o.SentinelPassword)
	o.SentinelPassword = cmp.Or(os.Getenv("SLIPWAY_REDIS_SENTINEL_PASSWORD"), o.SentinelPassword)
	o.Protocol, o.DisableIdentity, o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = 2, true, true, -1, 1, connections
	if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // Each sentinel and the master has its own.
	}
	if err := trust(o.TLSConfig); err != nil {
		return nil, err
	}
	return redis.NewFailoverClient(o), nil
}

// trust adds the operator's CA, if there is one.
func trust(config *tls.Config) error {
	const variable = "SLIPWAY_REDIS_CA_FILE"
	name := os.Getenv(variable)
	if name == "" {
		return nil
	}
	if config == nil {
		return fmt.Errorf("%s is set, but %s does not start with rediss://", variable, urlVariable)
	}
	pem, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s: %s holds no certificate", variable, name)
	}
	return nil
}
