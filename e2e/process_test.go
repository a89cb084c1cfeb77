package e2e

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// patience bounds each wait, so that a hang fails its own test.
const patience = 2 * time.Minute

// startProcess runs a server until the test ends, and returns once it listens.
// The server gets env and nothing else of this process's environment.
func startProcess(t testing.TB, network, address string, env []string, argv ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testenv.Must(t, err)
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, env...), log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 300 * time.Millisecond // Then it is killed: the stock server may linger.
	testenv.Must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by a signal.
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		_ = log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", strings.Join(argv, " "), text[max(0, len(text)-1000):])
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		if conn, err := net.Dial(network, address); err == nil {
			_ = conn.Close()
			return
		}
		select {
		case <-exited:
			t.Fatalf("%s exited before it listened on %s", argv[0], address)
		case <-ctx.Done():
			t.Fatalf("%s does not listen on %s", argv[0], address)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// socketDir is TempDir with a name short enough for a Unix socket's path.
func socketDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "e2e-")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	_, port, err := net.SplitHostPort(listener.Addr().String())
	testenv.Must(t, err)
	testenv.Must(t, listener.Close())
	return port
}

// script writes a shell script, and returns a directory that holds only it.
func script(t testing.TB, name, body string) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	return dir
}

// pathWith returns the PATH variable with dirs in front.
func pathWith(dirs ...string) string {
	return "PATH=" + strings.Join(append(dirs, os.Getenv("PATH")), string(os.PathListSeparator))
}
