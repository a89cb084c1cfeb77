package server_test

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// needNamespaces skips the test unless it may make namespaces with these options of unshare.
func needNamespaces(t *testing.T, options ...string) {
	if out, err := exec.Command("unshare", append(options, "true")...).CombinedOutput(); err != nil {
		t.Skipf("unshare %v does not work here: %v %s", options, err, out)
	}
}

// wrapped starts a server from a shell line, in namespaces of its own.
func wrapped(s *sidecar.Server, flags uintptr, line string) *sidecar.Server {
	s.Cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: flags &^ syscall.CLONE_NEWNS, Unshareflags: flags & syscall.CLONE_NEWNS}
	s.Cmd.Path, s.Cmd.Args = "/bin/sh", append([]string{"sh", "-ec", line + `; exec "$@"`, "sh"}, s.Cmd.Args...)
	return s.Run("slipway")
}

func TestAsPID1NoZombieIsLeftAndNoStatusLost(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "make")
	needNamespaces(t, "--pid", "--fork", "--mount-proc")
	// The first sleep is an orphan that the server did not start, as after kubectl exec.
	s := wrapped(sidecar.New(t, "SLIPWAY_WORKERS=4"), syscall.CLONE_NEWPID|syscall.CLONE_NEWNS, "mount -t proc proc /proc; (sleep 1 &)")
	var calls sync.WaitGroup
	for lane := range 8 {
		calls.Go(func() {
			for i := range 25 {
				app := sidecar.Files(files{"app/Makefile": fmt.Sprintf("all:\n\tsleep 1 &\n\tcp a.txt a.yaml\n\texit %d\n", i%5), "app/a.txt": cm("a")})
				if app = app.With("ARGOCD_APP_NAME", fmt.Sprint("lane", lane)); i%5 == 0 {
					s.Want(t, app, "a")
				} else {
					s.WantError(t, app, fmt.Sprint("Error ", i%5), "exit status 2")
				}
			}
		})
	}
	calls.Wait()
	s.Settle()
}
