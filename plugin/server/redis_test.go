package server_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func named(name string) sidecar.App {
	return sidecar.Files(files{"app/a.yaml": cm(name)}).With("ARGOCD_APP_NAME", name)
}

// origin renders an app, and says where the result came from: redis, hit or miss.
func origin(t *testing.T, s *sidecar.Server, app sidecar.App, want string) string {
	t.Helper()
	before := len(s.Lines("generate", 0))
	s.Want(t, app, want)
	line := s.Lines("generate", before+1)[before]
	if line.From != "" {
		return line.From
	}
	return line.Cache
}

func wantOrigin(t *testing.T, s *sidecar.Server, name, want string) {
	t.Helper()
	if got := origin(t, s, named(name), name); got != want {
		t.Errorf("%s came from %q, want %q", name, got, want)
	}
}

// awaitOnDisk allows for the copy from Redis, which comes after the reply.
func awaitOnDisk(t *testing.T, s *sidecar.Server, name string) {
	t.Helper()
	sidecar.Eventually(t, name+" to come from the disk", func() bool { return origin(t, s, named(name), name) == "hit" })
}

func oneRedisCall(operation, outcome string) string {
	return fmt.Sprintf(`slipway_redis_operations_total{operation=%q,outcome=%q} 1`, operation, outcome)
}

func TestReplicasShareTheirRenders(t *testing.T) {
	r := remote.StartRedis(t)
	first := sidecar.Start(t, r.Env...)
	// Another pod's binary is a copy.
	second := sidecar.New(t, r.Env...)
	second.Cmd.Path = second.Dir + "/slipway"
	testenv.Output(t, "", nil, "cp", first.Cmd.Path, second.Cmd.Path)
	second.Run("slipway")

	wantOrigin(t, first, "confidential", "miss")
	key := r.Await(1)[0]
	wantOrigin(t, second, "confidential", "redis")
	awaitOnDisk(t, second, "confidential")
	if held := key + r.Get(t.Context(), key).Val(); strings.Contains(held, "confidential") || strings.Contains(held, "ConfigMap") {
		t.Errorf("Redis can read %q", held)
	}
	if left := r.TTL(t.Context(), key).Val(); left < 23*time.Hour || left > 24*time.Hour {
		t.Errorf("the entry expires in %s", left)
	}
	changed := sidecar.Files(files{"app/a.yaml": cm("changed")}).With("ARGOCD_APP_NAME", "confidential")
	if got := origin(t, sidecar.Start(t, r.Env...), changed, "changed"); got != "miss" {
		t.Errorf("a changed app came from %q", got)
	}
}

func TestAnEntryWithDownloadsIsCheckedByEachReplica(t *testing.T) {
	r, web := remote.StartRedis(t), remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	withPolicy(t, loopbackPolicy, nil, r.Env...).Want(t, umbrella(web.URL, "1.x"), "db-1.0.0")
	r.Await(2) // The result, and the record of the app's latest request.
	if got := origin(t, withPolicy(t, loopbackPolicy, nil, r.Env...), umbrella(web.URL, "1.x"), "db-1.0.0"); got != "hit" {
		t.Errorf("the second replica had a %s", got)
	}
	sidecar.Start(t, r.Env...).WantError(t, umbrella(web.URL, "1.x"), "private address")
	web.Publish("db", "1.1.0", remote.Chart("db", "1.1.0", nil))
	withPolicy(t, loopbackPolicy, nil, r.Env...).Want(t, umbrella(web.URL, "1.x"), "db-1.1.0")
}

func TestForgedEntriesAreMisses(t *testing.T) {
	r, ctx := remote.StartRedis(t), t.Context()
	first := sidecar.Start(t, r.Env...)
	wantOrigin(t, first, "other", "miss")
	otherKey := r.Await(1)[0]
	wantOrigin(t, first, "a", "miss")
	key := slices.DeleteFunc(r.Await(2), func(key string) bool { return key == otherKey })[0]
	own := r.Get(ctx, key).Val()
	flipped := []byte(own)
	flipped[len(own)/2] ^= 1
	for name, value := range map[string]string{
		"another app's": r.Get(ctx, otherKey).Val(), "flipped": string(flipped), "cut": own[:len(own)-1], "short": "x", "huge": own + noise(9<<20),
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Must(t, r.Set(ctx, key, value, 0).Err())
			s := withMetrics(t, r.Env...)
			wantOrigin(t, s, "a", "miss")
			awaitMetric(t, s, oneRedisCall("get", "rejected"))
			awaitMetric(t, s, oneRedisCall("put", "ok"))
		})
	}
	testenv.Must(t, r.Del(ctx, key).Err())
	testenv.Must(t, r.LPush(ctx, key, own).Err())
	s := withMetrics(t, r.Env...)
	wantOrigin(t, s, "a", "miss")
	awaitMetric(t, s, oneRedisCall("put", "ok"))
	wantOrigin(t, sidecar.Start(t, r.Env...), "a", "redis")
	wantOrigin(t, sidecar.Start(t, append(r.Env, remote.CacheKey(t))...), "a", "miss")
}

func TestAnExpiredEntryCannotBePutBack(t *testing.T) {
	t.Parallel()
	r := remote.StartRedis(t)
	wantOrigin(t, sidecar.Start(t, append(r.Env, "SLIPWAY_REDIS_TTL=2s")...), "a", "miss")
	key := r.Await(1)[0]
	value := r.Get(t.Context(), key).Val()
	r.Await(0)
	time.Sleep(time.Second) // The expiry inside counts whole seconds.
	testenv.Must(t, r.Set(t.Context(), key, value, 0).Err())
	wantOrigin(t, sidecar.Start(t, r.Env...), "a", "miss")
}

func TestWhatStaysOutOfRedis(t *testing.T) {
	r := remote.StartRedis(t)
	s := withMetrics(t, slices.Concat(r.Env, keyedEnv(t), []string{"SLIPWAY_REDIS_MAX_ENTRY_SIZE=10Ki"})...)
	s.Want(t, sidecar.Files(files{"app/a.yaml": cm("large") + fmt.Sprintf("data: {a: x%x}", noise(20_000))}), "large")
	awaitMetric(t, s, oneRedisCall("put", "too_large"))
	s.Want(t, buildApp("true"), "built")
	s.Want(t, named("a").Set("cache", "false"), "a")
	secret, err := s.Generate(t.Context(), sidecar.Files(files{"app/s.yaml": encryptedSecret(t)}))
	if err != nil || !strings.Contains(strings.Join(secret, ""), clearText) {
		t.Errorf("got %q, %v", secret, err)
	}
	s.Stop(syscall.SIGTERM)
	if keys := r.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("Redis holds %q", keys)
	}
}

func TestABrokenRedisCostsOnlyAMiss(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*remote.Redis) error{
		"absent": func(r *remote.Redis) error { return r.Cmd.Process.Kill() },
		"frozen": func(r *remote.Redis) error { return r.Cmd.Process.Signal(syscall.SIGSTOP) },
		"full":   func(r *remote.Redis) error { return r.ConfigSet(t.Context(), "maxmemory", "1").Err() },
		"locked": func(r *remote.Redis) error { return r.ConfigSet(t.Context(), "requirepass", "another").Err() },
	} {
		t.Run(name, func(t *testing.T) {
			r := remote.StartRedis(t)
			testenv.Must(t, spoil(r))
			s := withMetrics(t, r.Env...)
			wantOrigin(t, s, "a", "miss")
			wantOrigin(t, s, "a", "hit")
			if line := s.Lines("cannot use the shared cache", 1)[0]; !strings.Contains(line.Error, r.Address) || !strings.Contains(scrape(t, s), `outcome="error"`) {
				t.Errorf("the log has %+v", line)
			}
			// Once Redis is back, the disk's entries go there as they are used.
			r.Kill()
			r.Start()
			sidecar.Eventually(t, "the entry to be shared", func() bool {
				s.Want(t, named("a"), "a")
				return r.DBSize(t.Context()).Val() == 1
			})
			if strings.Contains(s.Log(), remote.Password) {
				t.Error("the log has the password")
			}
		})
	}
}

func TestRedisOverTLS(t *testing.T) {
	certificate := remote.Start(t, remote.Options{TLS: true})
	key, err := x509.MarshalPKCS8PrivateKey(certificate.TLS.Certificates[0].PrivateKey)
	testenv.Must(t, err)
	dir := testenv.Write(t, t.TempDir(), files{"cert": certificate.Authority(), "key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))})
	address, port := remote.FreeAddress(t)
	r := remote.StartRedis(t, "--tls-port", port, "--tls-cert-file", dir+"/cert", "--tls-key-file", dir+"/key", "--tls-auth-clients", "no")
	env := slices.Concat(r.Env, []string{"SLIPWAY_REDIS_PASSWORD=", "SLIPWAY_REDIS_URL=rediss://:" + remote.Password + "@" + address})
	wantOrigin(t, sidecar.Start(t, append(slices.Clip(env), "SLIPWAY_REDIS_CA_FILE="+dir+"/cert")...), "a", "miss")
	r.Await(1)
	distrusting := sidecar.Start(t, env...)
	wantOrigin(t, distrusting, "a", "miss")
	if line := distrusting.Lines("cannot use the shared cache", 1)[0]; !strings.Contains(line.Error, "certificate") {
		t.Errorf("the log has %+v", line)
	}
}

func TestRedisBehindSentinel(t *testing.T) {
	t.Parallel()
	master := remote.StartRedis(t)
	hostAndPort := strings.Split(master.Address, ":")
	replica := remote.StartRedis(t, "--replicaof", hostAndPort[0], hostAndPort[1], "--masterauth", remote.Password)
	testenv.Must(t, master.ConfigSet(t.Context(), "repl-diskless-sync-delay", "0").Err())
	sidecar.Eventually(t, "the replica to follow", func() bool { return strings.Contains(master.Info(t.Context(), "replication").Val(), "state=online") })
	address, _ := remote.Daemon(t, func(address string) []string {
		config := fmt.Sprintf("bind %s\nrequirepass guard\nsentinel monitor argocd %s 1\nsentinel auth-pass argocd %s\nsentinel down-after-milliseconds argocd 1000\n",
			strings.Replace(address, ":", "\nport ", 1), strings.Join(hostAndPort, " "), remote.Password)
		return []string{"redis-server", testenv.Write(t, t.TempDir(), files{"conf": config}) + "/conf", "--sentinel"}
	})
	absent, _ := remote.FreeAddress(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0") // It takes connections, and never answers.
	testenv.Must(t, err)
	defer silent.Close()
	url := fmt.Sprintf("redis://%s?master_name=argocd&addr=%s&addr=%s", absent, silent.Addr(), address)
	env := slices.Concat(master.Env, []string{"SLIPWAY_REDIS_SENTINEL_PASSWORD=guard", "SLIPWAY_REDIS_URL=" + url})
	s := sidecar.Start(t, env...)
	wantOrigin(t, s, "a", "miss")
	replica.Await(1)
	status := testenv.Output(t, "", append(testenv.Isolated(t), env...), testenv.Binary(t), "cache", "status")
	if !regexp.MustCompile(`redis +1 entry`).MatchString(status) {
		t.Errorf("the status is\n%s", status)
	}

	sentinel := redis.NewSentinelClient(&redis.Options{Addr: address, Password: "guard"})
	defer sentinel.Close()
	sidecar.Eventually(t, "the sentinel to know the replica", func() bool { return len(sentinel.Replicas(t.Context(), "argocd").Val()) == 1 })
	master.Kill()
	sidecar.Eventually(t, "an entry to reach the new master", func() bool {
		s.Want(t, named("b"), "b")
		time.Sleep(50 * time.Millisecond)
		return replica.DBSize(t.Context()).Val() == 2
	})
	wantOrigin(t, sidecar.Start(t, env...), "a", "redis")
}

func TestTheStockServersCommandsShareTheCache(t *testing.T) {
	r, dir := remote.StartRedis(t), testenv.Write(t, t.TempDir(), files{"a.yaml": cm("a")})
	for _, want := range []string{"reused=false", "reused=true"} {
		env := slices.Concat(testenv.Isolated(t), r.Env, []string{"ARGOCD_APP_NAME=web"})
		if o := testenv.Run(t, dir, env, testenv.Binary(t), "init", "-v"); !strings.Contains(o.Stderr, want) {
			t.Errorf("want %s: %+v", want, o)
		}
		if out := testenv.Output(t, dir, env, testenv.Binary(t), "generate"); !strings.Contains(out, "name: a\n") {
			t.Error("generate printed", out)
		}
	}
}

func TestAWrongRedisSetUpStopsTheServer(t *testing.T) {
	s, key := sidecar.New(t), remote.CacheKey(t)
	const url = "SLIPWAY_REDIS_URL=redis://127.0.0.1:1"
	for want, env := range map[string][]string{
		"needs SLIPWAY_CACHE_KEY_FILE": {url},
		"holds 0 bytes":                {url, "SLIPWAY_CACHE_KEY_FILE=" + os.DevNull},
		"is not a URL":                 {key, "SLIPWAY_REDIS_URL=redis://:hunter2@127.0.0.1:port"},
		"names no host":                {key, "SLIPWAY_REDIS_URL=redis://"},
		"names no host; write":         {key, "SLIPWAY_REDIS_URL=redis://:hunter2@:6379"},
		"does not start with rediss":   {key, url, "SLIPWAY_REDIS_CA_FILE=ca.pem"},
		"cannot be turned off":         {key, url, "SLIPWAY_REDIS_TTL=0"},
	} {
		if o := testenv.Run(t, s.Dir, slices.Concat(s.Cmd.Env, env), s.Cmd.Args...); o.Status != 1 || !strings.Contains(o.Stderr, want) || strings.Contains(o.Stderr, "hunter2") {
			t.Errorf("%s: %+v", want, o)
		}
	}
}

func TestARandomKeyMayStartOrEndWithWhiteSpace(t *testing.T) {
	r := remote.StartRedis(t)
	key := "SLIPWAY_CACHE_KEY_FILE=" + testenv.Write(t, t.TempDir(), files{"key": " " + noise(30) + "\n"}) + "/key"
	wantOrigin(t, sidecar.Start(t, append(r.Env, key)...), "a", "miss")
	r.Await(1)
	wantOrigin(t, sidecar.Start(t, append(r.Env, key)...), "a", "redis")
}

func TestRedisWithAUserName(t *testing.T) {
	r := remote.StartRedis(t, "--user", "cache", "on", ">own", "~*", "&*", "+@all")
	wantOrigin(t, sidecar.Start(t, append(r.Env, "SLIPWAY_REDIS_USERNAME=cache", "SLIPWAY_REDIS_PASSWORD=own")...), "a", "miss")
	r.Await(1)
}

func TestABuildCannotReadTheCacheKey(t *testing.T) {
	r := remote.StartRedis(t)
	key := strings.TrimPrefix(r.Env[2], "SLIPWAY_CACHE_KEY_FILE=")
	s := sidecar.Start(t, r.Env...)
	s.WantError(t, buildApp("cat "+key), "Permission denied")
	s.Want(t, buildApp("! env | grep -q "+remote.Password), "built")
}
