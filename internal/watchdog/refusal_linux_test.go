package watchdog

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// crashVariable makes the test binary crash in the way that it names.
const crashVariable = "TEST_CRASH"

func TestACrashIsBlamedOnMemoryOnlyIfTheKernelRefusesMemory(t *testing.T) {
	testenv.SkipUnderRace(t)
	switch os.Getenv(crashVariable) {
	case "collection":
		collectWithNoMemoryLeft(t)
		return
	case "signal":
		ExitOverMemory(1 << 30)
		testenv.Must(t, syscall.Kill(os.Getpid(), syscall.SIGSEGV))
		time.Sleep(time.Minute)
		return
	}
	for crash, want := range map[string]string{"collection": "fatal error: out of memory", "signal": "SIGSEGV: segmentation violation"} {
		cmd := exec.Command(os.Args[0], "-test.run", t.Name())
		// With one processor the collector needs no new thread, whose refusal would end the process first.
		cmd.Env = append(os.Environ(), crashVariable+"="+crash, "GOMAXPROCS=1")
		output, err := cmd.CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: got %.200q (%v), want a failure with %q", crash, output, err, want)
		}
	}
}

type tree struct{ left, right *tree }

func newTree(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{newTree(depth - 1), newTree(depth - 1)}
}

// collectWithNoMemoryLeft gives the garbage collector more small objects than its work queue holds.
func collectWithNoMemoryLeft(t *testing.T) {
	ExitOverMemory(1 << 30)
	runtime.GC()
	debug.SetGCPercent(-1)
	trees := make([]*tree, 100_000)
	for i := range trees {
		trees[i] = newTree(5)
	}
	testenv.Must(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 1, Max: 1}))
	runtime.GC()
	runtime.KeepAlive(trees)
}
