package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func openTerminal(t *testing.T, columns uint16) (screen, terminal *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there is no pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	testenv.Must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	testenv.Must(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	n, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	testenv.Must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	testenv.Must(t, err)
	return screen, terminal
}

const terminalColumns = 30

// runOnTerminal runs slipway, which must succeed, and returns its output and what its standard error showed.
func runOnTerminal(t *testing.T, dir string, env []string, args ...string) (stdout, shown string) {
	t.Helper()
	screen, terminal := openTerminal(t, terminalColumns)
	var output strings.Builder
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &output, terminal
	testenv.Must(t, cmd.Start())
	testenv.Must(t, terminal.Close())
	text, _ := io.ReadAll(screen) // A terminal's end is an error.
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s%s", err, &output, text)
	}
	return output.String(), string(text)
}

// onTerminal runs a slow build, and returns what its standard error showed.
func onTerminal(t *testing.T, term string) string {
	t.Helper()
	testenv.Need(t, "bash")
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a-long-name.txt": testenv.ConfigMap("a")})
	env := append(testenv.Isolated(t), "TERM="+term)
	stdout, shown := runOnTerminal(t, dir, env, "generate", "-p", "build.steps=sleep 1.5; cp a-long-name.txt a.yaml")
	if stdout != "---\n"+testenv.ConfigMap("a") {
		t.Fatalf("%s%s", stdout, shown)
	}
	return shown
}

func TestVerifyShowsItsProgress(t *testing.T) {
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	server := f.serve(remote.Options{}, f.live("web", "path: web", cm("a")))
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/manifests") {
			time.Sleep(5 * progressDelay)
		}
		return false
	})
	stdout, shown := runOnTerminal(t, f.dir, append(f.env, "TERM=xterm"), "verify", "--server", server.URL)
	if stdout != "1 of 1 app equal\n" || !strings.Contains(shown, "0 of 1 apps: ") || !strings.HasSuffix(shown, clearLine) {
		t.Errorf("want the count, and then a cleared line; got %q and %q", stdout, shown)
	}
}

func TestTerminalShowsTheRunningStep(t *testing.T) {
	t.Parallel()
	shown := onTerminal(t, "xterm")
	if !strings.Contains(shown, "s sleep 1.5") || !strings.HasSuffix(shown, clearLine) {
		t.Errorf("want the step, and then a cleared line; got %q", shown)
	}
	for line := range strings.SplitSeq(shown, clearLine) {
		if len([]rune(line)) >= terminalColumns || strings.Contains(line, "\n") {
			t.Errorf("%q does not fit on one line", line)
		}
	}
}

func TestDumbTerminalShowsNoProgress(t *testing.T) {
	t.Parallel()
	if shown := onTerminal(t, "dumb"); shown != "" {
		t.Errorf("got %q", shown)
	}
}
