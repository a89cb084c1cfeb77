// Package sidecar runs `slipway serve` for tests, and calls a plugin's socket as
// the repo-server does.
package sidecar

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// Server is a running `slipway serve`.
type Server struct {
	*Client
	Cmd *exec.Cmd
	// Dir holds the socket, and WorkDir and CacheDir.
	Dir, WorkDir, CacheDir string
	// Exited is closed when the process has ended.
	Exited chan struct{}

	t   testing.TB
	mu  sync.Mutex
	log bytes.Buffer
}

// New prepares a server with two workers that allows all builds. The variables
// in env come on top.
func New(t testing.TB, env ...string) *Server {
	t.Helper()
	// A test's own directory can be too long for a socket's path.
	dir, err := os.MkdirTemp("", "sidecar-")
	testenv.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := &Server{t: t, Dir: dir, WorkDir: filepath.Join(dir, "work"), CacheDir: filepath.Join(dir, "cache")}
	s.Cmd = exec.Command(testenv.Binary(t), "serve", "--config-dir-path", dir)
	s.Cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "ARGOCD_PLUGINSOCKFILEPATH=" + dir, "ARGOCD_CMP_WORKDIR=" + s.WorkDir,
		"SLIPWAY_CACHE_DIR=" + s.CacheDir, "SLIPWAY_WORKERS=2", "SLIPWAY_ALLOW_BUILD=*",
	}, testenv.RaceEnv(), env)
	return s
}

// Start is New and Run.
func Start(t testing.TB, env ...string) *Server {
	t.Helper()
	return New(t, env...).Run("slipway")
}

// Run starts the server, perhaps again, and waits for the socket of that name.
func (s *Server) Run(name string, args ...string) *Server {
	s.t.Helper()
	cmd := &exec.Cmd{Path: s.Cmd.Path, Args: append(s.Cmd.Args, args...), Env: s.Cmd.Env, SysProcAttr: s.Cmd.SysProcAttr, Stderr: s}
	before := strings.Count(s.Log(), "version")
	testenv.Must(s.t, cmd.Start())
	exited := make(chan struct{})
	s.Cmd, s.Exited = cmd, exited
	go func() {
		_ = cmd.Wait() // The state is in cmd.
		close(exited)
	}()
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
		select {
		case <-exited:
		case <-time.After(time.Minute):
			_ = cmd.Process.Kill()
			s.t.Error("the server did not end on SIGTERM")
		}
	})
	socket := filepath.Join(s.Dir, name+".sock")
	Eventually(s.t, "the server to start", func() bool {
		select {
		case <-exited:
			s.t.Fatalf("the server ended:\n%s", s.Log())
		default:
		}
		return strings.Count(s.Log(), "version") > before
	})
	s.Client = Connect(s.t, socket)
	return s
}

// Stop signals the server, and waits for it to end.
func (s *Server) Stop(sig syscall.Signal) {
	testenv.Must(s.t, s.Cmd.Process.Signal(sig))
	<-s.Exited
}

func (s *Server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

// Log returns all that the server has logged.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Line is a line of the log.
type Line struct {
	Msg, Level, App, Project, Generator, Cache, From, Files, Error, Address string
	Objects                                                                 int
	Warnings, Uncached                                                      []string
	TotalMS                                                                 float64 `json:"total_ms"`
}

// Lines waits until at least n lines have the message, and returns them.
func (s *Server) Lines(msg string, n int) (lines []Line) {
	s.t.Helper()
	Eventually(s.t, "the log to show "+msg, func() bool {
		lines = nil
		for text := range strings.Lines(s.Log()) {
			var line Line
			if json.Unmarshal([]byte(text), &line) == nil && line.Msg == msg {
				lines = append(lines, line)
			}
		}
		return len(lines) >= n
	})
	return lines
}

// Eventually waits for something that must happen. Its limit only ends a hang.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
