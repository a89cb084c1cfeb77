// Package sandbox runs a build's commands confined, under a supervisor that
// holds them to their limits and leaves no process behind.
package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/limit"
)

// SupervisorName is the name under which the slipway binary runs Supervise.
const SupervisorName = "slipway-supervisor"

// Grace is the time between TERM and KILL.
const Grace = 400 * time.Millisecond

// Command is one program to run.
type Command struct {
	Argv []string
	Dir  string
	Env  []string
	// Write lists the directories that are the command's own.
	Write []string
	// Scratch holds all of those. They share its mount, so that a file can be moved between them.
	Scratch string
	Sandbox Config
	Limits  limit.Limits
	// HasShared and HasOwnMounts are set by Run.
	HasShared, HasOwnMounts bool
}

// Streams are a command's ends. Only Stdout and Stderr are needed.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Shared is a socket for the command and all that it starts.
	Shared *os.File
}

// Outcome is how a command ended.
type Outcome struct {
	// Failure is empty on success, and otherwise reads like "exit status 3".
	Failure string
	// Strays is true if processes were still running when it ended.
	Strays bool
	// Unfinished lists the files that those had open for writing.
	Unfinished []string
}

// Run runs c under the slipway binary at self. When it returns, no process of
// c's is left. If ctx ends first, the error is its cause.
func Run(ctx context.Context, self string, c Command, streams Streams) (Outcome, error) {
	ours, theirs, err := SocketPair()
	if err != nil {
		return Outcome{}, err
	}
	defer ours.Close()
	startSupervisor := func(attributes *syscall.SysProcAttr) (wait func() error, err error) {
		return Start(&exec.Cmd{
			Path: self, Args: []string{SupervisorName}, Env: []string{},
			Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr, ExtraFiles: []*os.File{theirs, streams.Shared},
			SysProcAttr: attributes, WaitDelay: time.Second,
		})
	}
	// The supervisor must outlive a signal to our group, in order to clean up.
	ownGroup := syscall.SysProcAttr{Setpgid: true}
	var wait func() error
	if c.Sandbox.wantsMountNamespace() {
		wait, err = startSupervisor(withMountNamespace(ownGroup))
		c.HasOwnMounts = err == nil // Most containers may make no namespace.
	}
	if !c.HasOwnMounts {
		wait, err = startSupervisor(&ownGroup)
	}
	theirs.Close()
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot start the build's supervisor: %w", err)
	}
	// The supervisor stops the command when its socket closes, which also
	// covers our own death.
	c.HasShared = streams.Shared != nil
	sendErr := gob.NewEncoder(ours).Encode(c)
	defer context.AfterFunc(ctx, func() { _ = ours.CloseWrite() })()
	var outcome Outcome
	readErr := gob.NewDecoder(ours).Decode(&outcome)
	waitErr := wait()
	if waitErr != nil {
		KillOrphans()
	}
	if ctx.Err() != nil {
		return outcome, context.Cause(ctx)
	}
	if err := errors.Join(waitErr, sendErr, readErr); err != nil {
		return outcome, fmt.Errorf("lost the build's supervisor: %w", err)
	}
	return outcome, nil
}

// RunningBinary names this very program, even once its file has been replaced.
func RunningBinary() (string, error) {
	const procSelf = "/proc/self/exe"
	if _, err := os.Stat(procSelf); err == nil {
		return procSelf, nil
	}
	return os.Executable()
}
