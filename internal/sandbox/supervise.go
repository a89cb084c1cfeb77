package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// settle is how long a command's background processes get to finish by themselves.
const settle = 100 * time.Millisecond

// Supervise is the other end of Run. It is a process of its own so that every
// orphan of the command becomes its child, and nobody else's.
func Supervise() error {
	runtime.LockOSThread() // The main thread cannot end, so it must not be the confined one.
	parent, err := ParentSocket(0)
	if err != nil {
		return err
	}
	var c Command
	if err := gob.NewDecoder(parent).Decode(&c); err != nil {
		return err
	}
	if err := becomeSubreaper(); err != nil {
		return err
	}
	stop := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, parent)
		close(stop)
	}()
	if err := gob.NewEncoder(parent).Encode(supervise(c, stop)); err != nil {
		// The parent was killed, and the command's files may hold decrypted data.
		for _, dir := range c.Write {
			err = errors.Join(err, RemoveAll(dir))
		}
		return err
	}
	return nil
}

func supervise(c Command, stop <-chan struct{}) Outcome {
	pid, err := start(c)
	if err != nil {
		return Outcome{Failure: err.Error()}
	}
	f := watch(pid)
	defer f.kill()
	select {
	case status := <-f.exited:
		outcome := Outcome{Failure: describe(status)}
		if !f.wait(settle) {
			outcome.Strays, outcome.Unfinished = true, openForWriting(descendants())
		}
		// A quick command can fill the disk between two looks.
		if err := cmp.Or(c.checkDisk(), c.checkRoom()); err != nil {
			outcome.Failure = err.Error()
		}
		return outcome
	case err := <-c.police():
		return Outcome{Failure: err.Error()}
	case <-stop:
		f.signal(syscall.SIGTERM)
		f.wait(Grace)
		return Outcome{Failure: "stopped"}
	}
}

func start(c Command) (int, error) {
	if c.HasOwnMounts {
		if err := mountReadOnly(c.Scratch); err != nil {
			return 0, err
		}
	}
	if err := os.Chdir(c.Dir); err != nil {
		return 0, err
	}
	for _, entry := range c.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			if err := os.Setenv("PATH", list); err != nil {
				return 0, err
			}
		}
	}
	program, err := exec.LookPath(c.Argv[0])
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%s is not installed", c.Argv[0])
	} else if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return 0, fmt.Errorf("%s: %w", c.Argv[0], cause)
	} else if err != nil {
		return 0, err
	}
	if err := c.setRlimits(); err != nil {
		return 0, err
	}
	// Confinement cannot be undone, so it is put on a thread that ends once the
	// command has inherited it. A goroutine that ends while locked ends its thread.
	var pid int
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := confineThread(c)
		if err == nil {
			// A session of its own gives it a process group, and no terminal.
			pid, err = syscall.ForkExec(program, c.Argv, &syscall.ProcAttr{
				Env: c.Env, Files: c.descriptors(), Sys: &syscall.SysProcAttr{Setsid: true},
			})
		}
		done <- err
	}()
	err = <-done
	return pid, err
}

// descriptors lists what the command inherits, by the number that it gets.
func (c Command) descriptors() []uintptr {
	const closed, received = ^uintptr(0), 4
	files := []uintptr{0, 1, 2}
	if c.HasShared {
		files = append(append(files, slices.Repeat([]uintptr{closed}, sharedDescriptor-len(files))...), received)
	}
	return files
}

func describe(status syscall.WaitStatus) string {
	switch {
	case status.Signaled():
		return "signal: " + status.Signal().String()
	case status.ExitStatus() != 0:
		return fmt.Sprintf("exit status %d", status.ExitStatus())
	}
	return ""
}

// family is a command and all that it started.
type family struct {
	leader int
	exited chan syscall.WaitStatus // the leader's
	gone   chan struct{}           // closed when no child is left
}

func watch(leader int) *family {
	f := &family{leader, make(chan syscall.WaitStatus, 1), make(chan struct{})}
	go func() {
		defer close(f.gone)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err != nil && err != syscall.EINTR {
				return
			}
			if pid == leader {
				f.exited <- status
			}
		}
	}()
	return f
}

func (f *family) wait(limit time.Duration) bool {
	select {
	case <-f.gone:
		return true
	case <-time.After(limit):
		return false
	}
}

func (f *family) signal(sig syscall.Signal) {
	_ = syscall.Kill(-f.leader, sig)
	for _, p := range descendants() {
		if p.group != f.leader {
			p.kill(sig)
		}
	}
}

func (f *family) kill() {
	if !adoptsOrphans {
		f.signal(syscall.SIGKILL)
	}
	for !f.wait(time.Millisecond) {
		f.signal(syscall.SIGKILL)
	}
}
