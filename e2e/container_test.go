package e2e

import (
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// socketMount is where a container has the directory that it shares with the repo-server.
const socketMount = "/home/argocd/cmp-server/plugins"

// container runs an image as deploy/ does, on the host's network.
type container struct {
	image, user string
	// flags are more options, in the form that all the engines take.
	flags []string
}

func (c container) with(flags ...string) container {
	c.flags = slices.Concat(c.flags, flags)
	return c
}

// command returns the command line that runs argv, or else the image's entry point.
func (c container) command(t testing.TB, argv ...string) []string {
	t.Helper()
	engine := testenv.FromEnv(t, "CONTAINER_ENGINE", "docker, podman or buildah")
	name := "slipway-test-" + strings.ToLower(rand.Text())
	run := slices.Concat([]string{engine, "run", "--user", c.user, "--cap-drop", "ALL", "--network", "host"}, c.flags)
	if engine == "buildah" {
		testenv.Output(t, "", nil, engine, "from", "--pull-never", "--name", name, c.image)
		t.Cleanup(func() { _ = exec.Command(engine, "rm", name).Run() })
		if len(argv) == 0 {
			argv = strings.Fields(testenv.Output(t, "", nil, engine, "inspect", "--format", "{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}", name))
		}
		// Buildah has no read-only root. TestImage checks instead what the user can write.
		return slices.Concat(run, []string{"--volume", openDir(t) + ":/tmp", name, "--"}, argv)
	}
	t.Cleanup(func() { _ = exec.Command(engine, "rm", "--force", name).Run() })
	run = append(run, "--name", name, "--read-only", "--tmpfs", "/tmp:exec,mode=1777", "--security-opt", "no-new-privileges")
	if engine == "podman" {
		// Podman would add a passwd entry and more writable directories.
		run = append(run, "--passwd=false", "--read-only-tmpfs=false")
	}
	if len(argv) == 0 {
		return append(run, c.image)
	}
	return slices.Concat(run, []string{"--entrypoint", argv[0], c.image}, argv[1:])
}

// output runs a shell script that must succeed.
func (c container) output(t testing.TB, script string) string {
	t.Helper()
	return strings.TrimSpace(testenv.Output(t, "", nil, c.command(t, "sh", "-ec", script)...))
}

// serve starts a plugin server, and returns the directory of its socket.
func (c container) serve(t testing.TB, argv ...string) string {
	t.Helper()
	dir := openDir(t)
	startProcess(t, "unix", dir+"/slipway.sock", os.Environ(), c.with("--volume", dir+":"+socketMount).command(t, argv...)...)
	return dir
}

// openDir returns a directory that any user can write, as an emptyDir is.
func openDir(t testing.TB) string {
	t.Helper()
	dir := socketDir(t)
	testenv.Must(t, os.Chmod(dir, 0o777))
	return dir
}
