// Package worker renders in child processes, which can be killed when a render passes
// a limit. It holds both ends of the protocol between parent and child. It is not a public API.
package worker

import (
	"context"
	"errors"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/mirror"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
)

// Name is the name under which the slipway binary runs Serve.
const Name = "slipway-worker"

// Task is one piece of work for a worker.
type Task struct {
	Kind    TaskKind
	Request render.Request
	// Expansion is set if the Kind is Expand.
	Expansion *Expansion
}

// TaskKind says which function a Task calls: one of package render, or appset's Expand.
type TaskKind int

// The kinds.
const (
	Render TaskKind = iota
	Form
	Discover
	Expand
)

// Outcome is what a Task gave. The field that is set depends on its kind.
type Outcome struct {
	Result *render.Result
	// Spilled comes in place of a Result for which the Supervisor had no memory.
	Spilled *Spilled
	Form    []settings.Field
	Match   bool
}

// Supervisor decides, in the parent, what the worker of one Task may do.
type Supervisor interface {
	// BeginDownload reports whether the worker may wait for a remote host. If not, the task fails.
	BeginDownload(host string) bool
	// EndDownload blocks until the worker may use the CPU again.
	EndDownload(ctx context.Context)
	// ReserveReply reports whether the worker may send a result of this size now. If not, the result is Spilled.
	ReserveReply(size int64) bool
	// WorkerFreed is called once, when the worker is idle again or has been replaced. That may be after the task has ended.
	WorkerFreed()
}

// SmallReply is the size up to which a worker sends a result without asking.
const SmallReply = 256 << 10

// parentMessage goes from the parent to a worker. One of Task, Answer, Read, Token and Stop is set.
type parentMessage struct {
	Task *Task
	// Nodes index the Task's repository, whose content comes as a file descriptor.
	Nodes []archive.Node
	// Checkout is set in place of Nodes if the repository is in a mirror, which the worker then reads by itself.
	Checkout *mirror.Checkout
	Answer   answer
	Read     *readResult
	Token    *tokenResult
	// Stop is the reason to abandon the running task.
	Stop string
}

// answer is the parent's reply to a question.
type answer int

const (
	denied answer = iota
	granted
)

// workerMessage goes from a worker to the parent. One field is set, and an Outcome or an Error ends the task.
type workerMessage struct {
	Event    *render.Event
	Question *question
	Read     *readRequest
	Token    *fetch.TokenRequest
	Outcome  Outcome
	Error    string
	// NeedsCluster means that the Error is lookup.ErrNotGranted, for which a dry run counts the app as unsupported.
	NeedsCluster bool
	// NeedsService means that the Error is appset.ErrLive.
	NeedsService bool
	// MirrorError is set if the Error is a failed read of a mirror, which the parent may be able to repair.
	MirrorError *mirror.ReadError
	// Progress is set if the Error is a render.Failure.
	Progress *render.Progress
}

// question is a worker's call of its Supervisor, or of the request's Host.Repeated.
type question struct {
	Topic topic
	Host  string
	Size  int64
}

type topic int

const (
	beginDownload topic = iota
	endDownload
	reserveReply
	isRepeated
)

// errorMessage keeps those parts of an error that the parent acts on.
func errorMessage(err error) workerMessage {
	message := workerMessage{Error: err.Error(), NeedsCluster: errors.Is(err, lookup.ErrNotGranted)}
	message.NeedsService = errors.Is(err, appset.ErrLive)
	message.MirrorError, _ = errors.AsType[*mirror.ReadError](err)
	if failure, ok := errors.AsType[*render.Failure](err); ok {
		message.Progress = &failure.Progress
	}
	return message
}

// err is the reverse of errorMessage.
func (m workerMessage) err() error {
	err := errors.New(m.Error)
	if m.NeedsCluster {
		err = cause.Reword(lookup.ErrNotGranted, m.Error)
	}
	if m.NeedsService {
		err = cause.Reword(appset.ErrLive, m.Error)
	}
	if m.MirrorError != nil {
		err = cause.Reword(m.MirrorError, m.Error)
	}
	if m.Progress != nil {
		return &render.Failure{Err: err, Progress: *m.Progress}
	}
	return err
}
