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
	"slices"
	"strings"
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
	// connections is the size of the pool, and so also limits how many entries are read into memory at once.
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
	// An editor adds a line end to a key that is text. In random bytes, white space is part of the key.
	if text := bytes.TrimSpace(secret); len(text) >= minSecret {
		secret = text
	}
	if len(secret) < minSecret {
		return nil, fmt.Errorf("%s: %s holds %d bytes, and needs at least %d random ones", KeyFileVariable, name, len(secret), minSecret)
	}
	return secret, nil
}

// newClient returns a client for a URL, and the server's address with no password.
func newClient(text string) (*redis.Client, string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" {
		// The parser's error would repeat the password.
		return nil, "", fmt.Errorf("%s: is not a URL such as redis://HOST:6379, or rediss:// for TLS", urlVariable)
	}
	// The library reads an empty host as localhost, but here it means that a variable in the URL was not set.
	lacksHost := func(address string) bool {
		return address == "" || strings.HasPrefix(address, ":") || strings.HasPrefix(address, "$(")
	}
	if lacksHost(u.Host) || slices.ContainsFunc(u.Query()["addr"], lacksHost) {
		return nil, "", fmt.Errorf("%s: names no host; write redis://HOST:6379", urlVariable)
	}
	parse := redis.ParseURL
	if u.Query().Has("master_name") {
		parse = parseSentinelURL
	}
	o, err := parse(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", urlVariable, err)
	}
	o.Username = cmp.Or(os.Getenv("SLIPWAY_REDIS_USERNAME"), o.Username)
	o.Password = cmp.Or(os.Getenv("SLIPWAY_REDIS_PASSWORD"), o.Password)
	if err := trust(o.TLSConfig); err != nil {
		return nil, "", err
	}
	return redis.NewClient(failFast(o)), u.Host, nil
}

// failFast makes each command one short try, as a miss is better than a wait.
func failFast(o *redis.Options) *redis.Options {
	o.Protocol, o.DisableIdentity, o.PoolSize = 2, true, connections
	o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries = true, -1, 1
	return o
}

// trust makes config trust the operator's certificate authority, if the environment names one.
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
