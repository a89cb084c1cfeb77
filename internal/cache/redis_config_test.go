package cache

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

type variables = map[string]string

// secretFile returns the name of a new file that holds text.
func secretFile(t *testing.T, text string) string {
	return filepath.Join(testenv.Write(t, t.TempDir(), map[string]string{"secret": text}), "secret")
}

// redisFrom calls RedisFromEnv with a valid secret, and no other variables than these. Nothing connects.
func redisFrom(t *testing.T, url string, others variables) (*Redis, error) {
	env := variables{urlVariable: url, KeyFileVariable: secretFile(t, strings.Repeat("k", minSecret))}
	for _, name := range []string{"TTL", "MAX_ENTRY_SIZE", "USERNAME", "PASSWORD", "SENTINEL_PASSWORD", "CA_FILE"} {
		env["SLIPWAY_REDIS_"+name] = ""
	}
	maps.Copy(env, others)
	for name, value := range env {
		t.Setenv(name, value)
	}
	r, err := RedisFromEnv()
	if r != nil {
		t.Cleanup(r.Close)
	}
	return r, err
}

func TestNoURLMeansNoRedis(t *testing.T) {
	if r, err := redisFrom(t, "", variables{KeyFileVariable: ""}); r != nil || err != nil {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestRedisSettings(t *testing.T) {
	login := variables{"SLIPWAY_REDIS_USERNAME": "env", "SLIPWAY_REDIS_PASSWORD": "other"}
	for _, c := range []struct {
		url  string
		env  variables
		want string
	}{
		{"redis://cache.invalid", nil, "cache.invalid login=: db=0 tls=false ttl=24h0m0s"},
		{"rediss://me:pw@cache.invalid:1/2", nil, "cache.invalid:1 login=me:pw db=2 tls=true ttl=24h0m0s"},
		{"redis://me:pw@cache.invalid", login, "cache.invalid login=env:other db=0 tls=false ttl=24h0m0s"},
		{"redis://cache.invalid", variables{"SLIPWAY_REDIS_TTL": "5m"}, "cache.invalid login=: db=0 tls=false ttl=5m0s"},
		{"redis://me:pw@a.invalid:1/3?master_name=m&addr=b.invalid:1", nil, "a.invalid:1 login=me:pw db=3 tls=false ttl=24h0m0s"},
	} {
		r, err := redisFrom(t, c.url, c.env)
		testenv.Must(t, err)
		o := r.client.Options()
		got := fmt.Sprintf("%s login=%s:%s db=%d tls=%v ttl=%v", r.Address, o.Username, o.Password, o.DB, o.TLSConfig != nil, r.Lifetime())
		if got != c.want {
			t.Errorf("%s with %v:\n got %s\nwant %s", c.url, c.env, got, c.want)
		}
	}
}

func TestRedisSettingsThatAreRefused(t *testing.T) {
	const url = "redis://:hunter2@cache.invalid"
	for _, c := range []struct {
		url  string
		env  variables
		want string
	}{
		{"cache.invalid:6379", nil, "is not a URL"},
		{url + ":port", nil, "is not a URL"},
		{"redis://:hunter2@:6379", nil, "names no host"},
		{"redis://$(REDIS_HOST):6379", nil, "names no host"},
		{url + "?master_name=m&addr=:26379", nil, "names no host"},
		{url + "?colour=red", nil, "colour"},
		{url, variables{KeyFileVariable: ""}, "needs " + KeyFileVariable},
		{url, variables{KeyFileVariable: secretFile(t, "short")}, "holds 5 bytes"},
		{url, variables{"SLIPWAY_REDIS_TTL": "soon"}, "SLIPWAY_REDIS_TTL"},
		{url, variables{"SLIPWAY_REDIS_TTL": "0"}, "cannot be turned off"},
		{url, variables{"SLIPWAY_REDIS_MAX_ENTRY_SIZE": "0"}, "cannot be turned off"},
		{url, variables{"SLIPWAY_REDIS_CA_FILE": "ca.pem"}, "does not start with rediss://"},
		{"rediss://cache.invalid", variables{"SLIPWAY_REDIS_CA_FILE": secretFile(t, "text")}, "holds no certificate"},
	} {
		_, err := redisFrom(t, c.url, c.env)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s with %v: got %v, want %q and no password", c.url, c.env, err, c.want)
		}
	}
}

func TestWhiteSpaceAroundTheSecret(t *testing.T) {
	key := strings.Repeat("k", minSecret)
	for text, want := range map[string]string{
		key + "\r\n":   key,
		key[1:] + "\n": key[1:] + "\n", // Random bytes may end in a newline.
	} {
		t.Setenv(KeyFileVariable, secretFile(t, text))
		if got, err := readSecret(); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
