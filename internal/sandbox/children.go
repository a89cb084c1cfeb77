package sandbox

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// children are the processes that this one started and will wait for. Any
// other child is an orphan that it adopted.
var children = struct {
	sync.Mutex
	pids map[int]bool
	// adopting is never set in a program that only calls plugin.Render, whose
	// own children would be taken for orphans.
	adopting bool
	// pauses counts the callers of PauseReaping that have not yet resumed.
	pauses int
}{pids: map[int]bool{}}

// AdoptOrphans makes this process the parent of its descendants' orphans. From
// then on it must start children only with Start.
func AdoptOrphans() error {
	children.Lock()
	defer children.Unlock()
	children.adopting = true
	return becomeSubreaper()
}

// Start starts a child, and returns the function that waits for it.
func Start(cmd *exec.Cmd) (wait func() error, err error) {
	children.Lock()
	defer children.Unlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	children.pids[cmd.Process.Pid] = true
	return func() error {
		err := cmd.Wait()
		children.Lock()
		defer children.Unlock()
		delete(children.pids, cmd.Process.Pid)
		return err
	}, nil
}

// PauseReaping is for a library that starts children without Start, and would lose their exit status to ReapOrphans.
func PauseReaping() (resume func()) {
	children.Lock()
	defer children.Unlock()
	children.pauses++
	return func() {
		children.Lock()
		children.pauses--
		children.Unlock()
		visitOrphans(func(process) {})
	}
}

// KillOrphans ends all that a dead child left running.
func KillOrphans() {
	for visitOrphans(func(p process) { p.kill(syscall.SIGKILL) }) > 0 {
		time.Sleep(time.Millisecond)
	}
}

// ReapOrphans collects orphans as they exit, as PID 1 must, until ctx ends.
func ReapOrphans(ctx context.Context) {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	defer signal.Stop(exits)
	if os.Getpid() == 1 {
		visitOrphans(func(process) {}) // An entry point's script may have left some.
	}
	for {
		select {
		case <-exits:
			visitOrphans(func(process) {})
		case <-ctx.Done():
			return
		}
	}
}

// visitOrphans reaps each orphan that has exited, and returns how many it saw. During a pause it reaps and counts none.
// It waits for them by number, so it takes no status that Start's caller awaits.
func visitOrphans(visit func(process)) (seen int) {
	children.Lock()
	defer children.Unlock()
	if !children.adopting {
		return 0
	}
	for _, p := range descendants() {
		if p.parent == os.Getpid() && !children.pids[p.pid] {
			visit(p)
			if children.pauses == 0 {
				seen++
				_, _ = syscall.Wait4(p.pid, nil, syscall.WNOHANG, nil) // It may still be running.
			}
		}
	}
	return seen
}

type process struct{ pid, parent, group int }

// kill signals the process's whole group, so that forking cannot outrun it.
func (p process) kill(sig syscall.Signal) {
	// A process just forked is still in our group, and a dying one shows none.
	if p.group > 1 && p.group != syscall.Getpgrp() {
		_ = syscall.Kill(-p.group, sig)
	} else {
		_ = syscall.Kill(p.pid, sig)
	}
}
