// Package worker holds renders to their limits of time and memory. Helm, Kustomize
// and Jsonnet cannot be stopped, so a render that passes a limit ends its process:
// a child of the server, or a command that renders one app. It is not a public API.
package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Name is the name under which the slipway binary runs Serve.
const Name = "slipway-worker"

// order is a message to a worker: a task, the reason to stop the one it has,
// or the answer to a question.
type order struct {
	Request render.Request
	// WantForm and WantMatch ask for the app's parameters, or whether the plugin
	// takes it, in place of its manifests.
	WantForm, WantMatch bool
	// Nodes index the repository, whose content comes as a descriptor.
	Nodes   []archive.Node
	Stop    string
	Yes, No bool
}

// reply is a message from a worker. A task ends with the first that is no Event or Question.
type reply struct {
	Event    *render.Event
	Question *question
	Result   *render.Result
	// Spilled comes in place of a Result for which the parent has no memory yet.
	Spilled *spilled
	Form    []settings.Field
	Match   bool
	Error   string
}

// Serve does the parent's tasks one at a time, until the parent hangs up or
// stops one. Work that was stopped may still be running, so it then returns.
func Serve() error {
	conn, connErr := sandbox.ParentSocket(0)
	files, filesErr := sandbox.ParentSocket(1)
	if err := errors.Join(connErr, filesErr, sandbox.AdoptOrphans()); err != nil {
		return err
	}
	idle := becomeWorker()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go sandbox.ReapOrphans(ctx) // Git leaves some.
	tasks, answers := make(chan order), make(chan bool, 1)
	go func() {
		defer close(tasks)
		for dec := gob.NewDecoder(conn); ; {
			var o order
			if err := dec.Decode(&o); err != nil || o.Stop != "" {
				stop(errors.New(o.Stop))
				return
			}
			if o.Yes || o.No {
				answers <- o.Yes
			} else {
				tasks <- o
			}
		}
	}()
	var mu sync.Mutex
	enc := gob.NewEncoder(conn)
	send := func(r reply) {
		mu.Lock()
		defer mu.Unlock()
		if err := enc.Encode(r); err != nil {
			stop(err)
		}
	}
	ask := func(q question) bool {
		send(reply{Question: &q})
		select {
		case yes := <-answers:
			return yes
		case <-ctx.Done():
			return false
		}
	}
	for task := range tasks {
		waits := &waits{ask: ask}
		task.Request.Wait, task.Request.Repeated = waits.begin, waits.repeated
		task.Request.Observe = func(e render.Event) { send(reply{Event: &e}) }
		done, unwatch := idle.Busy(), holdTo(task.Request.Policy.Limits.Memory)
		r := perform(ctx, task, files)
		waits.close()
		if r.Result != nil && r.Result.Size() > smallReply && !ask(question{Reply: r.Result.Size()}) {
			r = spillReply(r.Result, task.Request.TempDir)
		}
		send(r)
		unwatch()
		done()
	}
	return nil
}

func spillReply(result *render.Result, dir string) reply {
	onDisk, err := spill(result, dir)
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{Spilled: onDisk}
}

func becomeWorker() *Idle {
	// Only the fetcher may connect, whatever a library takes for a URL.
	http.DefaultTransport = &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return nil, errors.ErrUnsupported }}
	becomeExpendable()
	return TuneMemory()
}

func perform(ctx context.Context, task order, files *net.UnixConn) (r reply) {
	if task.Nodes != nil {
		content, err := sandbox.ReceiveFile(files)
		if err != nil {
			return reply{Error: "cannot pass the repository to a worker: " + err.Error()}
		}
		snapshot := archive.Open(task.Nodes, content)
		defer snapshot.Close()
		task.Request.Files = snapshot
	}
	var err error
	switch {
	case task.WantForm:
		r.Form, err = render.Form(ctx, task.Request)
	case task.WantMatch:
		r.Match, err = render.Discover(ctx, task.Request)
	default:
		r.Result, err = render.Run(ctx, task.Request)
	}
	if err != nil {
		return reply{Error: err.Error()}
	}
	return r
}
