// Package launcher spares generate and init a second start-up.
//
// A render needs a process that may crash, and another to say why. But the
// libraries' init functions take longer than most renders, and both would run them.
// This package imports almost nothing, not even strings, so its init comes before theirs.
// It starts a child that renders alone, and exits when that is done. Only if the child
// crashes does start-up go on, to render again with a worker and report the cause.
package launcher

import (
	"os"
	"os/signal"
	"path"
	"slices"
	"syscall"
)

// childName is the name under which the binary renders alone.
const childName = "slipway-alone"

// finished is added to the child's exit status. A crash gives a lower one.
const finished = 100

// The child's extra descriptors. Its standard error is dropped, with the libraries' notices and Go's report of a crash.
const (
	realStderr = 3 + iota
	lifeline
)

// Alone is true in the child.
var Alone = os.Args[0] == childName

// Stderr is where the user reads.
var Stderr = os.Stderr

// noGC is the child's GOGC until it renders: start-up has no garbage worth collecting.
const noGC = "-1"

func init() {
	if !rendersOneApp(os.Args) {
		return
	}
	if status := runChild(); status >= finished {
		os.Exit(status - finished)
	}
}

func rendersOneApp(args []string) bool {
	if len(args) < 2 || path.Base(args[0]) != "slipway" || args[1] != "generate" && args[1] != "init" {
		return false
	}
	// A pipe, such as /dev/stdin, could not be read again after a crash.
	return !slices.ContainsFunc(args, func(arg string) bool {
		return contains(arg, "--app") || contains(arg, "/dev/") || contains(arg, "/proc/")
	})
}

func contains(s, part string) bool {
	for ; len(s) >= len(part); s = s[1:] {
		if s[:len(part)] == part {
			return true
		}
	}
	return false
}

func runChild() (status int) {
	self, selfErr := os.Executable()
	null, nullErr := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	theirs, ours, err := os.Pipe()
	if err != nil || selfErr != nil || nullErr != nil {
		return 0
	}
	defer func() { null.Close(); theirs.Close(); ours.Close() }()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	files := []*os.File{os.Stdin, os.Stdout, null, realStderr: os.Stderr, lifeline: theirs}
	// It must outlive a signal to our group, in order to end its build.
	attributes := &os.ProcAttr{Files: files, Sys: &syscall.SysProcAttr{Setsid: true}}
	if os.Getenv("GOGC") == "" {
		attributes.Env = append([]string{"GOGC=" + noGC}, os.Environ()...)
	}
	child, err := os.StartProcess(self, append([]string{childName}, os.Args[1:]...), attributes)
	if err != nil {
		return 0
	}
	stopped := make(chan syscall.Signal, 1)
	go func() {
		sig := <-signals
		stopped <- sig.(syscall.Signal)
		_ = child.Signal(sig) // It may have ended.
	}()
	state, err := child.Wait()
	switch {
	case err != nil:
		return 0
	case state.ExitCode() < finished && len(stopped) > 0:
		return finished + 128 + int(<-stopped)
	}
	return state.ExitCode()
}

// Run runs the program, and exits with its status.
func Run(program func() int) {
	if !Alone {
		os.Exit(program())
	}
	if os.Getenv("GOGC") == noGC {
		os.Unsetenv("GOGC")
	}
	syscall.CloseOnExec(realStderr)
	syscall.CloseOnExec(lifeline)
	Stderr = os.NewFile(realStderr, "stderr")
	go func() {
		// The read ends when the launcher is killed.
		_, _ = os.NewFile(lifeline, "lifeline").Read(make([]byte, 1))
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}()
	os.Exit(finished + program())
}
