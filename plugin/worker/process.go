package worker

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/plugin"
)

// StopTime is the longest that a worker takes to stop before it is killed.
const StopTime = sandbox.Grace + 400*time.Millisecond

// process is the parent's side of one worker.
type process struct {
	cmd     *exec.Cmd
	conn    *net.UnixConn
	enc     *gob.Encoder
	dec     *gob.Decoder
	stderr  *lastWords
	self    string
	tempDir string
	cleanUp func()
	// spent is set once the worker must not be given another task.
	spent bool
}

func start(workDir string) (_ *process, err error) {
	p := &process{stderr: &lastWords{}}
	binary, err := plugin.RunningBinary()
	if err != nil {
		return nil, err
	}
	if p.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if p.tempDir, p.cleanUp, err = plugin.Scratch(workDir); err != nil {
		return nil, err
	}
	conn, theirs, err := sandbox.SocketPair()
	if err != nil {
		p.cleanUp()
		return nil, err
	}
	defer theirs.Close()
	p.conn, p.enc, p.dec = conn, gob.NewEncoder(conn), gob.NewDecoder(conn)
	p.cmd = &exec.Cmd{
		Path: binary, Args: []string{Name}, Stderr: p.stderr, ExtraFiles: []*os.File{theirs},
		// It must outlive a signal to our group, in order to end its build.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		WaitDelay:   time.Second,
	}
	if err := p.cmd.Start(); err != nil {
		conn.Close()
		p.cleanUp()
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return p, nil
}

// do gives the worker one task, under the policy's time limit.
func (p *process) do(ctx context.Context, task order) (reply, error) {
	ctx, cancel := task.Request.Policy.WithTimeout(ctx)
	defer cancel()
	observe, policy := task.Request.Observe, *task.Request.Policy
	policy.Timeout = 0 // Keeping the clock here tells us when the worker is spent.
	task.Request.Policy = &policy
	task.Request.Frontend.Self, task.Request.Frontend.TempDir = p.self, p.tempDir
	p.stderr.reset()

	step := task.Request.Path
	if err := p.enc.Encode(task); err != nil {
		return reply{}, p.died(ctx, step)
	}
	keep := context.AfterFunc(ctx, func() {
		_ = p.conn.SetDeadline(time.Now().Add(StopTime)) // A failure shows in the next read.
		_ = p.enc.Encode(order{Stop: context.Cause(ctx).Error()})
	})
	defer func() { p.spent = !keep() || p.spent }()
	for {
		var r reply
		switch err := p.dec.Decode(&r); {
		case err != nil:
			return reply{}, p.died(ctx, step)
		case r.Error != "":
			return reply{}, errors.New(r.Error)
		case r.Event == nil:
			return r, nil
		}
		if step = cmp.Or(r.Event.Step, step); observe != nil {
			observe(*r.Event)
		}
	}
}

// died ends a worker that no longer answers, and says why it did not.
func (p *process) died(ctx context.Context, step string) error {
	p.spent = true
	p.kill()
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", step, context.Cause(ctx))
	}
	return fmt.Errorf("%s: %s", step, p.stderr.explain(p.cmd.ProcessState))
}

func (p *process) kill() {
	if p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Kill() // It may be dead already.
		_ = p.cmd.Wait()
	}
}

func (p *process) close() {
	p.conn.Close()
	p.kill()
	p.cleanUp()
}
