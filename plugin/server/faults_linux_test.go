package server_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestAFullDisk(t *testing.T) {
	needNamespaces(t, "--mount")
	s := sidecar.New(t, "SLIPWAY_ARCHIVE_MEMORY=2Mi")
	wrapped(s, syscall.CLONE_NEWNS, fmt.Sprintf("for d in %s %s; do mkdir $d; mount -t tmpfs -o size=1m none $d; done", s.WorkDir, s.CacheDir))

	s.WantError(t, sidecar.Files(files{"app/a.yaml": cm("a"), "big": noise(3 << 20)}), "no space left")
	s.WantError(t, sidecar.Files(files{"app/Makefile": "all:", "app/big": noise(3 << 19)}), "no space left")
	// The recipe hides that its output was cut, and the part that fits is valid YAML.
	s.WantError(t, buildApp("true").Set("build.steps", `(cat built.in; yes '#' | head -c 2000000) > all.yaml || true`), "the disk is full")

	large := chartApp(`a` + "\n" + `data: {v: {{ repeat 2000000 "x" }} }`)
	for range 2 {
		s.Want(t, large, "a")
	}
	if !strings.Contains(s.Log(), "cannot use the render cache") {
		t.Error("the operator is not told of the cache:", s.Log())
	}
	s.Want(t, buildApp("true"), "built")
}

func TestAMirrorOnAFullDisk(t *testing.T) {
	needNamespaces(t, "--mount")
	web, s := remote.Start(t, remote.Options{}), sidecar.New(t)
	wrapped(s, syscall.CLONE_NEWNS, fmt.Sprintf("mkdir %[1]s; mount -t tmpfs -o size=1m none %[1]s", s.CacheDir))

	// Each of these fits only once the mirror before it has gone.
	s.Want(t, push(web, "a.git", sized("a", 600)), "a")
	s.Want(t, push(web, "b.git", sized("b", 600)), "b")
	s.Want(t, push(web, "b.git", sized("b2", 600)), "b2")
	s.WantError(t, push(web, "c.git", sized("c", 2000)), "cannot fetch the commit", "the disk is full")
	s.Want(t, push(web, "a.git", sized("a2", 600)), "a2")
}

func TestARestartAfterSIGKILL(t *testing.T) {
	s := sidecar.Start(t)
	s.Want(t, plainApp(), "a")
	building := inBackground(func() string {
		return s.Names(t.Context(), buildApp("cp built.in half.yaml; sleep 1011").Set("build.inputs", "."))
	})
	looping := inBackground(func() string { return s.Names(t.Context(), jsonnetApp(spinning)) })
	s.Find("sleep 1011")
	family := s.Descendants()
	s.Stop(syscall.SIGKILL)
	sidecar.CheckError(t, <-building)
	sidecar.CheckError(t, <-looping)
	sidecar.Eventually(t, "the dead server's processes to end", func() bool {
		for _, p := range sidecar.Processes(t) {
			for _, old := range family {
				if p.PID == old.PID && !p.Zombie {
					return false
				}
			}
		}
		return true
	})
	s.Run("slipway").Settle()
	if got := outcome(t, s, plainApp()); got != "hit" {
		t.Errorf("the cache gives a %s", got)
	}
	s.Want(t, buildApp("true").Set("build.inputs", "."), "built")
}
