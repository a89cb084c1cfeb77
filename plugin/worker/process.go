package worker

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/watchdog"
)

// process is the parent's end of one worker.
type process struct {
	cmd *exec.Cmd
	// files carries file descriptors. It is separate from conn, as a buffered read would drop a descriptor.
	conn, files *net.UnixConn
	enc         *gob.Encoder
	dec         *gob.Decoder
	stderr      *crashLog
	self        string
	tempDir     string
	cleanUp     func()
	exited      chan struct{}
	state       processState
}

type processState int

const (
	healthy processState = iota
	// interrupted means that the worker crashed or was told to stop during a task. It may have left child processes.
	interrupted
	// diedIdle means that the worker was dead before it had received the task, so the task is not the cause.
	diedIdle
)

func start(workDir string) (*process, error) {
	p := &process{stderr: &crashLog{}, exited: make(chan struct{})}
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
		// The worker must outlive a signal to the parent's process group, in order to end its build.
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
		return p.state == healthy && cache.IsUsable(p.tempDir)
	}
}

func (p *process) send(task Task) error {
	message := parentMessage{Task: &task}
	switch tree := task.Request.Files.Tree.(type) {
	case *mirror.Files:
		message.Checkout = &tree.Checkout
		task.Request.Files.Tree = nil
	case *archive.Snapshot:
		var content *os.File
		message.Nodes, content = tree.Share()
		task.Request.Files.Tree = nil
		if err := sandbox.SendFile(p.files, content); err != nil {
			return err
		}
	}
	return p.enc.Encode(message)
}

// do gives the worker one task. The parent applies the time limit, so that it knows when the worker must be replaced.
func (p *process) do(ctx context.Context, task Task, supervisor Supervisor) (Outcome, error) {
	app, host := task.Request.App, &task.Request.Host
	ctx, cancel := app.Policy.WithTimeout(ctx)
	defer cancel()
	host.Deadline, _ = ctx.Deadline()
	host.Self, host.TempDir = p.self, p.tempDir
	p.stderr.reset()

	step := app.Path
	if err := p.send(task); err != nil {
		p.state = diedIdle
		return Outcome{}, p.killAndExplain(ctx, step, app.Policy.Limits.Memory)
	}
	defer p.stopWhenDone(ctx)()
	reader := repositoryReader{expansion: task.Expansion}
	for {
		var message workerMessage
		switch err := p.dec.Decode(&message); {
		case err != nil:
			p.state = interrupted
			return Outcome{}, p.killAndExplain(ctx, step, app.Policy.Limits.Memory)
		case message.Error != "":
			return Outcome{}, reader.withCause(message.err())
		case message.Read != nil:
			_ = p.enc.Encode(parentMessage{Read: reader.read(ctx, *message.Read)}) // A failure shows in the next read.
		case message.Token != nil:
			_ = p.enc.Encode(parentMessage{Token: answerToken(ctx, *message.Token)}) // A failure shows in the next read.
		case message.Event != nil:
			step = cmp.Or(message.Event.Step, step)
			if host.Observe != nil {
				host.Observe(*message.Event)
			}
		case message.Question != nil:
			reply := parentMessage{Answer: denied}
			if decide(ctx, *message.Question, supervisor, host.Repeated) {
				reply.Answer = granted
			}
			_ = p.enc.Encode(reply) // A failure shows in the next read.
		case message.Outcome.Spilled != nil:
			return message.Outcome, message.Outcome.Spilled.open()
		default:
			return message.Outcome, nil
		}
	}
}

// stopWhenDone tells the worker to stop if ctx ends before finished is called.
func (p *process) stopWhenDone(ctx context.Context) (finished func()) {
	unwatch := context.AfterFunc(ctx, func() {
		_ = p.conn.SetDeadline(time.Now().Add(watchdog.StopTime)) // A failure shows in the next read.
		_ = p.enc.Encode(parentMessage{Stop: context.Cause(ctx).Error()})
	})
	return func() {
		if !unwatch() {
			p.state = interrupted
		}
	}
}

func decide(ctx context.Context, q question, supervisor Supervisor, repeated func() bool) bool {
	switch q.Topic {
	case beginDownload:
		return supervisor.BeginDownload(q.Host)
	case endDownload:
		supervisor.EndDownload(ctx)
		return true
	case reserveReply:
		return supervisor.ReserveReply(q.Size)
	default:
		return repeated != nil && repeated()
	}
}

// killAndExplain ends a worker that no longer answers, and returns the task's error.
func (p *process) killAndExplain(ctx context.Context, step string, memoryLimit limit.Size) error {
	p.kill()
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", step, context.Cause(ctx))
	}
	return fmt.Errorf("%s: %s", step, p.stderr.explain(p.cmd.ProcessState, memoryLimit))
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may be dead already.
	<-p.exited
}

func (p *process) close() {
	p.kill()
	if p.state != healthy {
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
