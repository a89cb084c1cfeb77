package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/watchdog"
)

// child is the worker's end of the connection.
type child struct {
	// ctx ends when the parent hangs up or stops a task.
	ctx   context.Context
	stop  context.CancelCauseFunc
	files *net.UnixConn
	tasks chan parentMessage
	// answers holds the reply to a question, a read or a request for a token. Only one of those is open at a time.
	answers chan parentMessage

	mu  sync.Mutex
	enc *gob.Encoder
}

// Serve does the parent's tasks one at a time. It returns when the parent hangs up,
// and also when the parent stops a task, since that task's work may still be running.
func Serve() error {
	conn, connErr := sandbox.ParentSocket(0)
	files, filesErr := sandbox.ParentSocket(1)
	if err := errors.Join(connErr, filesErr, sandbox.AdoptOrphans()); err != nil {
		return err
	}
	idle := watchdog.PrepareProcess()
	c := &child{files: files, tasks: make(chan parentMessage), answers: make(chan parentMessage, 1), enc: gob.NewEncoder(conn)}
	c.ctx, c.stop = context.WithCancelCause(context.Background())
	defer c.stop(nil)
	go sandbox.ReapOrphans(c.ctx) // Git leaves orphaned processes.
	go c.receive(gob.NewDecoder(conn))

	for message := range c.tasks {
		done := idle.Busy()
		unwatch := watchdog.ExitOverMemory(message.Task.Request.App.Policy.Limits.Memory)
		outcome, err := c.perform(message)
		if err != nil {
			c.send(errorMessage(err))
		} else {
			c.send(workerMessage{Outcome: outcome})
		}
		unwatch()
		done()
	}
	return nil
}

func (c *child) receive(dec *gob.Decoder) {
	defer close(c.tasks)
	for {
		var message parentMessage
		if err := dec.Decode(&message); err != nil || message.Stop != "" {
			c.stop(errors.New(message.Stop))
			return
		}
		if message.Task == nil {
			c.answers <- message
		} else {
			c.tasks <- message
		}
	}
}

func (c *child) send(message workerMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.enc.Encode(message); err != nil {
		c.stop(err)
	}
}

func (c *child) ask(q question) bool {
	return c.exchange(workerMessage{Question: &q}).Answer == granted
}

// exchange sends a message and waits for the reply, which is empty if the task has been stopped.
func (c *child) exchange(message workerMessage) parentMessage {
	c.send(message)
	select {
	case reply := <-c.answers:
		return reply
	case <-c.ctx.Done():
		return parentMessage{}
	}
}

func (c *child) perform(message parentMessage) (Outcome, error) {
	outcome, err := c.callWithFiles(message)
	if err != nil || outcome.Result == nil {
		return outcome, err
	}
	size := outcome.Result.Size()
	if size <= SmallReply || c.ask(question{Topic: reserveReply, Size: size}) {
		return outcome, nil
	}
	spilled, err := spill(outcome.Result, message.Task.Request.Host.TempDir)
	return Outcome{Spilled: spilled}, err
}

// callWithFiles opens the repository that came with a task, if any, and calls the task.
func (c *child) callWithFiles(message parentMessage) (Outcome, error) {
	task := *message.Task
	switch {
	case message.Checkout != nil:
		files := mirror.Open(*message.Checkout)
		task.Request.Files.Tree = files
		outcome, err := c.call(task)
		if failedRead := files.Err(); failedRead != nil {
			return Outcome{}, failedRead
		}
		return outcome, err
	case message.Nodes != nil:
		content, err := sandbox.ReceiveFile(c.files)
		if err != nil {
			return Outcome{}, fmt.Errorf("cannot pass the repository to a worker: %w", err)
		}
		snapshot := archive.Open(message.Nodes, content)
		defer snapshot.Close()
		task.Request.Files.Tree = snapshot
	}
	return c.call(task)
}

func (c *child) call(task Task) (outcome Outcome, err error) {
	req := task.Request
	network := &downloads{ask: c.ask, exchange: c.exchange}
	defer network.close()
	req.Host.BeforeDownload = network.begin
	req.Host.Repeated = network.repeated
	req.Host.Tokens = network.token
	req.Host.Observe = func(e render.Event) { c.send(workerMessage{Event: &e}) }

	switch task.Kind {
	case Render:
		outcome.Result, err = render.Run(c.ctx, req)
	case Form:
		outcome.Form, err = render.Form(c.ctx, req)
	case Discover:
		outcome.Match, err = render.Discover(c.ctx, req)
	case Expand:
		outcome.Result, err = c.expand(req.App, task.Expansion)
	}
	return outcome, err
}
