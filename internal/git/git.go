// Package git runs the git program.
package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
)

// Runner runs git in one directory.
type Runner struct {
	Dir string
	// Env is all that git gets. If nil, it gets this process's environment.
	Env   []string
	Stdin io.Reader
	// Stdout, if set, takes what Run would return.
	Stdout io.Writer
	// Silence, if set, ends a run that prints nothing for so long, with ErrSilent.
	Silence time.Duration
}

// ErrSilent is the error of a run that passed its Silence.
var ErrSilent = errors.New("git made no progress")

// heard restarts a timer on each write.
type heard struct {
	io.Writer
	restart func()
}

func (h heard) Write(p []byte) (int, error) {
	h.restart()
	return h.Writer.Write(p)
}

// Error is a run that failed, with what git printed on standard error.
type Error struct {
	error
	Log string
}

func (e Error) Unwrap() error { return e.error }

// ErrDiskFull is the cause of an Error for which this machine lacked disk space.
var ErrDiskFull = errors.New("the disk is full")

// isDiskFull needs git's messages in English. It leaves out the errors that a server reports of its own disk.
func isDiskFull(log string) bool {
	return slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
		has := func(text string) bool { return strings.Contains(line, text) }
		isFull := has("No space left") || has("Disk quota exceeded") || has("Out of diskspace")
		return isFull && !has("remote: fatal") && !has("remote: error")
	})
}

// Run returns what git printed.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	var out, log bytes.Buffer
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, r.Env, r.Stdout, &log
	cmd.Stdin = r.Stdin
	if r.Stdout == nil {
		cmd.Stdout = &out
	}
	if r.Silence > 0 {
		timer := time.AfterFunc(r.Silence, func() { stop(ErrSilent) })
		defer timer.Stop()
		restart := func() { timer.Reset(r.Silence) }
		cmd.Stdout, cmd.Stderr = heard{cmd.Stdout, restart}, heard{cmd.Stderr, restart}
	}
	// With no terminal, ssh fails where it would wait for an answer.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	wait, err := sandbox.Start(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed")
	} else if err != nil {
		return "", err
	}
	// A lingering ssh control master may hold the pipes open.
	if err := wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if errors.Is(context.Cause(ctx), ErrSilent) {
			return "", ErrSilent
		}
		if isDiskFull(log.String()) {
			err = ErrDiskFull
		}
		return "", Error{err, log.String()}
	}
	return out.String(), nil
}

// Ask returns the answer to a question about a checkout, or "": there may be no
// Git, commit or remote.
func Ask(dir string, args ...string) string {
	out, _ := Runner{Dir: dir}.Run(context.Background(), args...)
	return strings.TrimSpace(out)
}

// Names returns what a command prints with -z, or nil if it fails.
func Names(dir string, args ...string) []string {
	out, err := Runner{Dir: dir}.Run(context.Background(), args...)
	if err != nil {
		return nil
	}
	return append([]string{}, strings.FieldsFunc(out, func(r rune) bool { return r == 0 })...)
}

// Commit returns the commit that a checkout knows by a name, or "".
func Commit(dir, name string) string {
	return Ask(dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
}
