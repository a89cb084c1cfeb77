package server_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// Most containers may make no namespace, and there Landlock lets a build change a mode.
func TestModesThatABuildChangesAreRestored(t *testing.T) {
	t.Parallel()
	s := newTarget(t, fmt.Sprint("SLIPWAY_LANDLOCK_ABI=", landlockVersion(t)))
	if got := s.try(t, "chmod 000 $SOCKET $(dirname $SOCKET)"); got != "built" {
		t.Fatal(got)
	}
	sidecar.Eventually(t, "the socket to be open again", func() bool {
		socket, socketErr := os.Stat(s.Socket)
		dir, err := os.Stat(s.Dir)
		return socketErr == nil && err == nil && socket.Mode().Perm() == 0o666 && dir.Mode().Perm() == 0o755
	})
	// These break the build itself, but no later one.
	for _, recipe := range []string{"chmod 000 $WORK", "chmod 000 ../../.."} {
		s.try(t, recipe)
		for range 3 {
			if got := s.try(t, "true"); got != "built" {
				t.Errorf("after %q, got %s", recipe, got)
			}
		}
	}
}

func TestBuildsRunWhereNoNamespaceIsAllowed(t *testing.T) {
	t.Parallel()
	landlockVersion(t)
	needNamespaces(t, "--map-root-user")
	s := sidecar.New(t)
	const line = `echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"`
	program, err := exec.LookPath("unshare")
	testenv.Must(t, err)
	s.Cmd.Path, s.Cmd.Args = program, append([]string{"unshare", "--map-root-user", "sh", "-ec", line, "sh"}, s.Cmd.Args...)
	s.Run("slipway").Want(t, buildApp("true"), "built")
	s.WantError(t, buildApp("touch "+t.TempDir()+"/new"), "Permission denied")
}

func TestHealthFailsWhileTheWorkDirectoryIsReadOnly(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "nsenter")
	needNamespaces(t, "--mount")
	s := sidecar.New(t)
	wrapped(s, syscall.CLONE_NEWNS, "mkdir "+s.WorkDir+"; mount --bind "+s.WorkDir+" "+s.WorkDir)
	remount := func(mode string) {
		testenv.Output(t, "", nil, "nsenter", "--mount", fmt.Sprint("--target=", s.Cmd.Process.Pid), "mount", "-o", "remount,bind,"+mode, s.WorkDir)
	}
	remount("ro")
	if o := health(t, s); o.Status != 1 || !strings.Contains(o.Stderr, "cannot write to the work directory") {
		t.Errorf("got %+v", o)
	}
	remount("rw")
	if o := health(t, s); o.Status != 0 {
		t.Errorf("got %+v", o)
	}
}
