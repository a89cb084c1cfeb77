package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/slipway/slipway/internal/testenv"
)

func argocdBin(t testing.TB) string {
	t.Helper()
	return testenv.FromEnv(t, "ARGOCD_BIN", "the argocd program")
}

// repoServer is a running argocd-repo-server.
type repoServer struct {
	// plugins is the directory where it looks for plugins' sockets.
	plugins string
	conn    *grpc.ClientConn
}

// startRepoServer starts Redis and the repo-server, with no plugin.
func startRepoServer(t testing.TB, env []string, flags ...string) *repoServer {
	t.Helper()
	argocd := argocdBin(t)
	testenv.Need(t, "redis-server", "git")
	sockets, home := socketDir(t), t.TempDir()
	redis := filepath.Join(sockets, "redis.sock")
	startProcess(t, "unix", redis, nil, "redis-server", "--port", "0", "--unixsocket", redis, "--save", "", "--dir", home)

	s, port := &repoServer{plugins: socketDir(t)}, freePort(t)
	address := "127.0.0.1:" + port
	env = append([]string{
		// Argo CD runs this script of its image for each commit. Ours are unsigned.
		pathWith(script(t, "git-verify-wrapper.sh", "exit 0"), script(t, "argocd", fmt.Sprintf(`exec %q "$@"`, argocd))),
		"HOME=" + home,
		"TMPDIR=" + t.TempDir(),
		"ARGOCD_BINARY_NAME=argocd-repo-server",
		"ARGOCD_PLUGINSOCKFILEPATH=" + s.plugins,
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(sockets, "askpass.sock"),
		"ARGOCD_GPG_ENABLED=false",
		"ARGOCD_TLS_DATA_PATH=" + home,
		"ARGOCD_SSH_DATA_PATH=" + home,
	}, env...)
	startProcess(t, "tcp", address, env, append([]string{
		argocd, "--address", "127.0.0.1", "--port", port, "--metrics-address", "127.0.0.1", "--metrics-port", "0",
		"--disable-tls", "--client-ca-path", "", "--redis", redis, "--loglevel", "warn",
	}, flags...)...)

	var err error
	s.conn, err = grpc.NewClient("passthrough:///"+address, grpc.WithNoProxy(), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(rawCodec{}), grpc.MaxCallRecvMsgSize(100<<20)))
	testenv.Must(t, err)
	t.Cleanup(func() { _ = s.conn.Close() })
	return s
}

// socket is where the repo-server expects the plugin named slipway.
func (s *repoServer) socket() string { return filepath.Join(s.plugins, "slipway.sock") }

// pluginYAML returns the checkout's configuration for the stock plugin server.
func pluginYAML(t testing.TB) string {
	t.Helper()
	return readFile(t, filepath.Join(testenv.Root(), "plugin.yaml"))
}

// startStockServer starts argocd-cmp-server as the sidecar of s, with the built
// slipway on its PATH. It returns the sidecar's temporary directory. Subtests
// can each start their own, one after another.
func startStockServer(t testing.TB, s *repoServer, config string, env ...string) (tmp string) {
	t.Helper()
	tmp = t.TempDir()
	env = append([]string{
		pathWith(filepath.Dir(testenv.Binary(t))),
		"HOME=" + t.TempDir(),
		"TMPDIR=" + tmp,
		"SLIPWAY_CACHE_DIR=" + t.TempDir(),
		"ARGOCD_BINARY_NAME=argocd-cmp-server",
		"ARGOCD_PLUGINSOCKFILEPATH=" + s.plugins,
	}, env...)
	socket := filepath.Join(s.plugins, decode[struct{ Metadata struct{ Name string } }](t, config).Metadata.Name+".sock")
	t.Cleanup(func() { _ = os.Remove(socket) })
	configDir := testenv.Write(t, t.TempDir(), map[string]string{"plugin.yaml": config})
	startProcess(t, "unix", socket, env, argocdBin(t), "--config-dir-path", configDir, "--loglevel", "warn")
	return tmp
}
