package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// stubborn outlives TERM, as does a child that has left its process group.
const stubborn = `trap 'echo got TERM' TERM
setsid sh -c 'trap "" TERM; sleep 600' &
echo ready
while :; do sleep 600 & wait || true; done
`

// stubbornBuild returns a command whose build never ends, and its temporary directory.
func stubbornBuild(t *testing.T, args ...string) (cmd *exec.Cmd, tmp string) {
	t.Helper()
	testenv.Need(t, "bash", "setsid")
	tmp, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	cmd = exec.Command(testenv.Binary(t), append([]string{"generate", "-p", "build.steps=. ./stubborn.sh"}, args...)...)
	cmd.Dir = testenv.Write(t, t.TempDir(), map[string]string{"stubborn.sh": stubborn})
	cmd.Env = append(cmd.Environ(), "TMPDIR="+tmp, "SLIPWAY_CACHE_DIR="+t.TempDir())
	return cmd, tmp
}

// processesUsing lists the processes whose TMPDIR is in tmp: slipway and its steps.
func processesUsing(tmp string) []string {
	var found []string
	names, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, name := range names {
		if env, _ := os.ReadFile(name); bytes.Contains(env, []byte("TMPDIR="+tmp)) {
			found = append(found, filepath.Dir(name))
		}
	}
	return found
}

func checkNothingLeft(t *testing.T, tmp string) {
	t.Helper()
	if left := processesUsing(tmp); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
	if left, _ := filepath.Glob(filepath.Join(tmp, "*", "*")); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestTimeoutEndsTheWholeBuild(t *testing.T) {
	t.Parallel()
	cmd, tmp := stubbornBuild(t, "--timeout", "2s")
	o := testenv.Run(t, cmd.Dir, cmd.Env, cmd.Args...)
	if o.Status != 1 || o.Stdout != "" {
		t.Errorf("got %+v, want status 1 and no output", o)
	}
	for _, want := range []string{`build step ". ./stubborn.sh"`, "time limit of 2s", "got TERM"} {
		if !strings.Contains(o.Stderr, want) {
			t.Errorf("the error lacks %q:\n%s", want, o.Stderr)
		}
	}
	checkNothingLeft(t, tmp)
}

// The stock server sends TERM and then KILL to a command that takes too long.
func TestSignalEndsTheWholeBuild(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			cmd, tmp := stubbornBuild(t, "--verbose", "--timeout", "1m")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stderr, err := cmd.StderrPipe()
			testenv.Must(t, err)
			testenv.Must(t, cmd.Start())
			for lines := bufio.NewScanner(stderr); lines.Scan(); {
				if lines.Text() != "debug: ready" {
					continue
				}
				if running := processesUsing(tmp); len(running) < 3 {
					t.Errorf("only %v are seen running", running)
				}
				testenv.Must(t, syscall.Kill(-cmd.Process.Pid, sig))
			}
			if err := cmd.Wait(); err == nil {
				t.Error("it succeeded")
			}
			if sig == syscall.SIGKILL {
				// The supervisor ends the build by itself, and the next run sweeps up.
				for limit := time.Now().Add(time.Minute); len(processesUsing(tmp)) > 0 && time.Now().Before(limit); {
					time.Sleep(20 * time.Millisecond)
				}
				sidecar.Eventually(t, "the build's files to be removed", func() bool {
					left, _ := filepath.Glob(tmp + "/*/*/build-*/repo")
					return len(left) == 0
				})
				testenv.Output(t, t.TempDir(), cmd.Env, cmd.Path, "generate", "-p", "allowEmpty=true")
			}
			checkNothingLeft(t, tmp)
		})
	}
}

func TestBackgroundProcessHidesNoExitStatus(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	dir, tmp := testenv.Write(t, t.TempDir(), map[string]string{"a.txt": testenv.ConfigMap("a")}), t.TempDir()
	for status := range 4 {
		step := fmt.Sprintf("build.steps=(true &); sleep 600 & cat a.txt; exit %d", status)
		o := testenv.Run(t, dir, append(testenv.Isolated(t), "TMPDIR="+tmp), testenv.Binary(t), "generate", "-p", step, "-p", "build.stdout=true")
		if status == 0 && o.Stdout != "---\n"+testenv.ConfigMap("a") || status > 0 && !strings.Contains(o.Stderr, fmt.Sprint("exit status ", status)) {
			t.Errorf("exit %d: got %+v", status, o)
		}
		checkNothingLeft(t, tmp)
	}
}

// printing starts a generate whose output is larger than a pipe holds, and reads its first byte.
func printing(t *testing.T) (cmd *exec.Cmd, tmp string, stdout io.ReadCloser, stderr *bytes.Buffer) {
	t.Helper()
	tmp, stderr = t.TempDir(), &bytes.Buffer{}
	cmd = exec.Command(testenv.Binary(t), "generate", "--verbose", "--no-cache")
	cmd.Dir = testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": testenv.ConfigMap("a") + "data: {a: " + strings.Repeat("x", 1<<20) + "}"})
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "TMPDIR="+tmp, "SLIPWAY_CACHE_DIR="+t.TempDir()), stderr
	stdout, err := cmd.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 1))
	testenv.Must(t, err)
	return cmd, tmp, stdout, stderr
}

func TestAGenerateThatIsEndedWhileItPrintsFails(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		cmd, tmp, stdout, _ := printing(t)
		if running := processesUsing(tmp); len(running) != 1 {
			t.Errorf("want one process, got %v", running)
		}
		testenv.Must(t, cmd.Process.Signal(sig))
		_, err := io.Copy(io.Discard, io.LimitReader(stdout, 1<<10))
		testenv.Must(t, err)
		if err := cmd.Wait(); err == nil {
			t.Errorf("after %v, it succeeded", sig)
		}
	}
}

func TestAClosedPipeCausesNoSecondRender(t *testing.T) {
	t.Parallel()
	cmd, _, stdout, stderr := printing(t)
	stdout.Close()
	if err := cmd.Wait(); err == nil || strings.Count(stderr.String(), "info: rendered") != 1 {
		t.Errorf("it ended with %v, after\n%s", err, stderr)
	}
}
