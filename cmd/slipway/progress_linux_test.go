package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/internal/testenv"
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

// onTerminal runs a slow build, and returns what its standard error showed.
func onTerminal(t *testing.T, term string) string {
	t.Helper()
	testenv.Need(t, "bash")
	screen, terminal := openTerminal(t, terminalColumns)
	var stdout strings.Builder
	cmd := exec.Command(testenv.Binary(t), "generate", "-p", "build.steps=sleep 1.5; cp a-long-name.txt a.yaml")
	cmd.Dir = testenv.Write(t, t.TempDir(), map[string]string{"a-long-name.txt": testenv.ConfigMap("a")})
	cmd.Env = append(append(cmd.Environ(), testenv.Isolated(t)...), "TERM="+term)
	cmd.Stdout, cmd.Stderr = &stdout, terminal
	testenv.Must(t, cmd.Start())
	testenv.Must(t, terminal.Close())
	shown, _ := io.ReadAll(screen) // A terminal's end is an error.
	if err := cmd.Wait(); err != nil || stdout.String() != "---\n"+testenv.ConfigMap("a") {
		t.Fatalf("%v\n%s%s", err, &stdout, shown)
	}
	return string(shown)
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
