package worker

import (
	"errors"
	"sync"
)

var errDownloadDenied = errors.New("the render must restart once a download slot is free")

// downloads counts one task's running downloads, in the worker. The parent is asked
// only when the first download begins and when the last one ends.
type downloads struct {
	ask      func(question) bool
	exchange func(workerMessage) parentMessage

	mu      sync.Mutex
	running int
	// closed is set once the task has ended, or has been denied a download.
	closed bool
}

func (d *downloads) begin(host string) (done func(), err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed && d.running == 0 {
		d.closed = !d.ask(question{Topic: beginDownload, Host: host})
	}
	if d.closed {
		return nil, errDownloadDenied
	}
	d.running++
	return d.end, nil
}

func (d *downloads) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running--
	if d.running == 0 && !d.closed {
		d.ask(question{Topic: endDownload}) // Only the wait matters: the parent always agrees.
	}
}

// repeated takes the lock because the parent answers one question at a time.
func (d *downloads) repeated() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.closed && d.ask(question{Topic: isRepeated})
}

// close keeps a download that outlives its task from asking a question during the next task.
func (d *downloads) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}
