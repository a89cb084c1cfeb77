package server_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// The install for monorepos shares the repo-server's keys and its askpass socket with the sidecar.
func TestTheRepoServersLoginsAreOutOfReach(t *testing.T) {
	landlockVersion(t)
	needNamespaces(t, "--mount")
	patch, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy/kustomize-monorepo/sidecar.yaml"))
	testenv.Must(t, err)
	socket := regexp.MustCompile(`ARGOCD_ASK_PASS_SOCK, value: (/home/[^}]+)`).FindStringSubmatch(string(patch))[1]

	volume, tools := t.TempDir(), t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(volume, filepath.Base(socket)))
	testenv.Must(t, err)
	defer listener.Close()
	self, err := os.Executable()
	testenv.Must(t, err)
	testenv.Output(t, ".", nil, "cp", self, tools+"/probe")

	// The server has a /dev/shm and a /home of its own.
	dir := filepath.Dir(socket)
	mounts := "mount -t tmpfs none /dev/shm; echo made-up > /dev/shm/key; " +
		"mount -t tmpfs none /home; mkdir -p " + dir + "; mount --bind -o ro " + volume + " " + dir
	start := func(env ...string) *sidecar.Server {
		return wrapped(sidecar.New(t, append(env, "PATH="+tools+":/usr/bin:/bin")...), syscall.CLONE_NEWNS, mounts)
	}
	open, usual := start("SLIPWAY_SANDBOX=off"), start()
	widest := start("SLIPWAY_BUILD_READ=/:/dev:/dev/shm:/home", "SLIPWAY_BUILD_NETWORK=true")
	for recipe, refusal := range map[string]string{
		"grep made-up /dev/shm/key": "Permission denied",
		"ls /dev/shm":               "Permission denied",
		"ls " + dir:                 "Permission denied",
		"probe unix " + socket:      "not permitted",
	} {
		open.Want(t, buildApp(recipe), "built")
		usual.WantError(t, buildApp(recipe), refusal)
		widest.WantError(t, buildApp(recipe), refusal)
	}
	// The sandbox alone cannot always refuse this.
	open.WantError(t, buildApp("chmod 0 "+socket), "Read-only file system")
}
