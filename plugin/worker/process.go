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

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/sandbox"
)

// StopTime is the longest that a worker takes to stop before it is killed.
const StopTime = sandbox.Grace + 400*time.Millisecond

// process is the parent's side of one worker.
type process struct {
	cmd *exec.Cmd
	// files is apart from conn, as a buffered read would drop a descriptor.
	conn, files *net.UnixConn
	enc         *gob.Encoder
	dec         *gob.Decoder
	stderr      *lastWords
	self        string
	tempDir     string
	cleanUp     func()
	exited      chan struct{}
	// spent is set once the worker must not be given another task.
	spent bool
	// unreached is set if it died before it had been given the whole task.
	unreached bool
}

func start(workDir string) (*process, error) {
	p := &process{stderr: &lastWords{}, exited: make(chan struct{})}
	var err error
	p.tempDir, p.cleanUp, err = cache.Scratch(workDir)
	if err != nil {
		return nil, err
	}
	if err := p.launch(); err != nil {
		p.release()
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return p, nil
}

func (p *process) launch() error {
	binary, err := sandbox.RunningBinary()
	if err != nil {
		return err
	}
	p.self, err = os.Executable()
	if err != nil {
		return err
	}
	p.cmd = &exec.Cmd{
		Path: binary, Args: []string{Name}, Stderr: p.stderr,
		// It must outlive a signal to our group, in order to end its build.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		WaitDelay:   time.Second,
	}
	for _, ours := range []**net.UnixConn{&p.conn, &p.files} {
		var theirs *os.File
		*ours, theirs, err = sandbox.SocketPair()
		if err != nil {
			return err
		}
		defer theirs.Close()
		p.cmd.ExtraFiles = append(p.cmd.ExtraFiles, theirs)
	}
	p.enc, p.dec = gob.NewEncoder(p.conn), gob.NewDecoder(p.conn)
	wait, err := sandbox.Start(p.cmd)
	if err != nil {
		return err
	}
	go func() {
		_ = wait() // The state is in p.cmd.
		close(p.exited)
	}()
	return nil
}

func (p *process) usable() bool {
	select {
	case <-p.exited:
		return false
	default:
		return !p.spent && cache.IsUsable(p.tempDir)
	}
}

func (p *process) send(task order) error {
	if snapshot, ok := task.Request.Files.(*archive.Snapshot); ok {
		var content *os.File
		task.Nodes, content = snapshot.Share()
		task.Request.Files = nil
		if err := sandbox.SendFile(p.files, content); err != nil {
			return err
		}
	}
	return p.enc.Encode(task)
}

// do gives the worker one task, under the policy's time limit, and has consent answer its questions.
func (p *process) do(ctx context.Context, task order, consent func(context.Context, question) bool) (reply, error) {
	ctx, cancel := task.Request.Policy.WithTimeout(ctx)
	defer cancel()
	observe, memory := task.Request.Observe, task.Request.Policy.Limits.Memory
	task.Request.Policy.Timeout = 0 // Keeping the clock here tells us when the worker is spent.
	task.Request.Deadline, _ = ctx.Deadline()
	task.Request.Self, task.Request.TempDir = p.self, p.tempDir
	p.stderr.reset()

	step := task.Request.Path
	if err := p.send(task); err != nil {
		p.unreached = true
		return reply{}, p.died(ctx, step, memory)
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
			return reply{}, p.died(ctx, step, memory)
		case r.Error != "":
			return reply{}, errors.New(r.Error)
		case r.Question != nil:
			yes := consent(ctx, *r.Question)
			_ = p.enc.Encode(order{Yes: yes, No: !yes}) // A failure shows in the next read.
			continue
		case r.Spilled != nil:
			return r, r.Spilled.open()
		case r.Event == nil:
			return r, nil
		}
		step = cmp.Or(r.Event.Step, step)
		if observe != nil {
			observe(*r.Event)
		}
	}
}

// died ends a worker that no longer answers, and says why it did not.
func (p *process) died(ctx context.Context, step string, memory limit.Size) error {
	p.spent = true
	p.kill()
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", step, context.Cause(ctx))
	}
	return fmt.Errorf("%s: %s", step, p.stderr.explain(p.cmd.ProcessState, memory))
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may be dead already.
	<-p.exited
}

func (p *process) close() {
	p.kill()
	if p.spent {
		sandbox.KillOrphans()
	}
	p.release()
}

func (p *process) release() {
	for _, conn := range []*net.UnixConn{p.conn, p.files} {
		if conn != nil {
			conn.Close()
		}
	}
	p.cleanUp()
}
