package remote

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// Daemon runs a server on a free loopback port until the test ends, or stop is called.
func Daemon(t testing.TB, argv func(address string) []string) (address string, stop func()) {
	address, _ = FreeAddress(t)
	ctx, cancel := context.WithCancel(t.Context())
	args := argv(address)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	testenv.Must(t, cmd.Start())
	stop = func() { cancel(); _ = cmd.Wait() } // It ends by a signal.
	t.Cleanup(stop)
	sidecar.Eventually(t, args[0]+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address, stop
}

// Registry is the CNCF distribution registry, over plain HTTP.
type Registry struct {
	Host string
	Stop func()
	t    testing.TB
	dir  string
}

// StartRegistry skips the test if docker-registry is not on PATH.
func StartRegistry(t testing.TB, login bool) *Registry {
	testenv.Need(t, "docker-registry")
	dir := t.TempDir()
	r := &Registry{t: t, dir: dir}
	r.SetPassword(Password)
	r.Host, r.Stop = Daemon(t, func(address string) []string {
		config := fmt.Sprintf("version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: %q}\n", address)
		if login {
			config += fmt.Sprintf("auth: {htpasswd: {realm: test, path: %q}}\n", filepath.Join(dir, "users"))
		}
		testenv.Write(t, dir, map[string]string{"config.yaml": config})
		return []string{"docker-registry", "serve", filepath.Join(dir, "config.yaml")}
	})
	return r
}

// SetPassword takes effect at once. Push works only while the password is Password.
func (r *Registry) SetPassword(password string) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	testenv.Must(r.t, err)
	testenv.Write(r.t, r.dir, map[string]string{"users": "user:" + string(hash) + "\n"})
}

// Push stores an artifact of one layer, and returns its manifest's digest.
func (r *Registry) Push(repository, tag, configType, config, layerType string, layer []byte) string {
	ctx := r.t.Context()
	target, err := remote.NewRepository(r.Host + "/" + repository)
	testenv.Must(r.t, err)
	target.PlainHTTP = true
	target.Client = &auth.Client{Credential: auth.StaticCredential(r.Host, auth.Credential{Username: "user", Password: Password})}
	configBlob, err := oras.PushBytes(ctx, target, configType, []byte(config))
	testenv.Must(r.t, err)
	layerBlob, err := oras.PushBytes(ctx, target, layerType, layer)
	testenv.Must(r.t, err)
	manifest, err := oras.PackManifest(ctx, target, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{ConfigDescriptor: &configBlob, Layers: []ocispec.Descriptor{layerBlob}})
	testenv.Must(r.t, err)
	testenv.Must(r.t, target.Tag(ctx, manifest, tag))
	return manifest.Digest.String()
}

// Publish stores a chart's archive under charts/.
func (r *Registry) Publish(name, version string, archive []byte) string {
	config := fmt.Sprintf(`{"apiVersion": "v2", "name": %q, "version": %q}`, name, version)
	return r.Push("charts/"+name, strings.ReplaceAll(version, "+", "_"), "application/vnd.cncf.helm.config.v1+json", config, fetch.ChartMediaType, archive)
}
