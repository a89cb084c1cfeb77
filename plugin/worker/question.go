package worker

import (
	"errors"
	"sync"
)

// question is a worker's request for the parent's consent to one thing.
type question struct {
	// Wait asks to wait for Host, and Resume to work again afterwards.
	Wait, Resume bool
	Host         string
	// Reply asks to send a result of this size now.
	Reply int64
	// Repeated asks for the request's render.Request.Repeated.
	Repeated bool
}

var errSetAside = errors.New("the render was set aside")

// waits is the worker's count of one task's downloads. The parent hears of the first and the last.
type waits struct {
	ask func(question) bool

	mu      sync.Mutex
	running int
	closed  bool
}

func (w *waits) begin(host string) (done func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = w.closed || w.running == 0 && !w.ask(question{Wait: true, Host: host})
	if w.closed {
		return nil, errSetAside
	}
	w.running++
	return w.end, nil
}

func (w *waits) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running--
	if w.running == 0 && !w.closed {
		w.ask(question{Resume: true}) // A no comes with the order to stop.
	}
}

// repeated takes the lock because the parent answers one question at a time.
func (w *waits) repeated() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.closed && w.ask(question{Repeated: true})
}

// close keeps a download that outlives its task from speaking during the next.
func (w *waits) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
}
