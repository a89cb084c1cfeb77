// Package testenv is what the tests of several packages share: the built
// binary, real programs to compare with, and small repositories.
package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var binDir string

// Main runs a package's tests, and removes the binary that they built. A data
// race in that binary fails them.
func Main(m *testing.M) {
	m.Run()
	if binDir == "" {
		return
	}
	races := printRaces()
	_ = os.RemoveAll(binDir)
	if races > 0 {
		os.Exit(1)
	}
}

var build = sync.OnceValue(func() (err error) {
	binDir, err = os.MkdirTemp("", "slipway-bin-")
	if err != nil {
		return err
	}
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", Race()), "-ldflags=-s -w", "-o", binDir, "./cmd/slipway")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	// Every program that a test starts from now on inherits these.
	for _, variable := range RaceEnv() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return os.Chmod(binDir, 0o755)
})

// Binary builds slipway once, and returns its path. TestMain must call Main. With -short, it skips the test.
func Binary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that run the slipway binary")
	}
	Must(t, build())
	return filepath.Join(binDir, "slipway")
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Ender is the part of a test that Need uses.
type Ender interface {
	Skip(reason ...any)
	Fatal(reason ...any)
}

// Need skips the test unless the programs are on PATH. CI installs them all,
// so there a missing program fails the test. With -short, it always skips the test.
func Need(t Ender, programs ...string) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that run other programs")
	}
	for _, program := range programs {
		_, err := exec.LookPath(program)
		switch {
		case err == nil:
		case os.Getenv("CI") != "":
			t.Fatal(program + " is not on PATH; .ci/install must install it")
		default:
			t.Skip(program + " is not on PATH")
		}
	}
}

// FromEnv returns a variable that names a peer or its input, or skips the test.
func FromEnv(t testing.TB, name, what string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		t.Skipf("%s is not set; it names %s", name, what)
	}
	return os.Getenv(name)
}

// Write puts files into dir, by slash-separated name, and returns dir.
func Write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		Must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	return dir
}

// ConfigMap returns a minimal manifest.
func ConfigMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// Outcome is what a program did.
type Outcome struct {
	Stdout, Stderr string
	Status         int
	// CPU includes that of its children. PeakMB is the most memory that any one of them held.
	CPU    time.Duration
	PeakMB float64
}

// Run runs a program in dir with more variables. A failure to start ends the test.
func Run(t testing.TB, dir string, env []string, argv ...string) Outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	state := cmd.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	return Outcome{stdout.String(), stderr.String(), state.ExitCode(), state.UserTime() + state.SystemTime(), peak}
}

// Output is Run for a program that must succeed.
func Output(t testing.TB, dir string, env []string, argv ...string) string {
	t.Helper()
	o := Run(t, dir, env, argv...)
	if o.Status != 0 {
		t.Fatalf("%s: exit status %d\n%s", strings.Join(argv, " "), o.Status, o.Stderr)
	}
	return o.Stdout
}

// Isolated returns variables that give slipway a work directory and a cache of its own.
func Isolated(t testing.TB) []string {
	t.Helper()
	return []string{"TMPDIR=" + t.TempDir(), "SLIPWAY_CACHE_DIR=" + t.TempDir()}
}
