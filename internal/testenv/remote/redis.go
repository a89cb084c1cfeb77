package remote

import (
	"crypto/rand"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// Redis is a real redis-server that wants Password.
type Redis struct {
	*redis.Client
	Address string
	// Env has a sidecar use it.
	Env []string
	Cmd *exec.Cmd
	t   testing.TB
}

// CacheKey returns the variable for a new secret.
func CacheKey(t testing.TB) string {
	return "SLIPWAY_CACHE_KEY_FILE=" + testenv.Write(t, t.TempDir(), map[string]string{"key": rand.Text() + rand.Text() + "\n"}) + "/key"
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t testing.TB) (address, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	address = listener.Addr().String()
	return address, address[strings.LastIndexByte(address, ':')+1:]
}

// StartRedis skips the test if redis-server is not on PATH.
func StartRedis(t testing.TB, flags ...string) *Redis {
	testenv.Need(t, "redis-server")
	address, port := FreeAddress(t)
	r := &Redis{Client: redis.NewClient(&redis.Options{Addr: address, Password: Password}), Address: address, t: t}
	r.Env = []string{"SLIPWAY_REDIS_URL=redis://" + address, "SLIPWAY_REDIS_PASSWORD=" + Password, CacheKey(t)}
	r.Cmd = exec.Command("redis-server", append([]string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir(), "--requirepass", Password}, flags...)...)
	r.Start()
	t.Cleanup(func() { r.Close(); r.Kill() })
	return r
}

// Start runs the server, perhaps again. It then holds nothing.
func (r *Redis) Start() {
	r.Cmd = &exec.Cmd{Path: r.Cmd.Path, Args: r.Cmd.Args}
	testenv.Must(r.t, r.Cmd.Start())
	sidecar.Eventually(r.t, "Redis to listen", func() bool {
		conn, err := net.Dial("tcp", r.Address)
		return err == nil && conn.Close() == nil
	})
}

// Kill ends the server, if it runs.
func (r *Redis) Kill() {
	_ = r.Cmd.Process.Kill()
	_ = r.Cmd.Wait() // It ends by the signal.
}

// Await waits until it holds n keys, and returns them.
func (r *Redis) Await(n int) (keys []string) {
	r.t.Helper()
	sidecar.Eventually(r.t, "Redis to hold the entries", func() bool {
		keys = r.Keys(r.t.Context(), "*").Val()
		return len(keys) == n
	})
	return keys
}
