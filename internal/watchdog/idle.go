package watchdog

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// gcPercent trades memory for speed while there is work: the renderers make
	// much garbage over a small live heap.
	gcPercent = 200
	idleAfter = 2 * time.Second
)

// Idle returns memory to the system once a process has nothing to do.
type Idle struct {
	mu    sync.Mutex
	busy  int
	timer *time.Timer
}

// TuneMemory sets this process's collector for rendering, unless GOGC does.
func TuneMemory() *Idle {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	return &Idle{timer: time.AfterFunc(idleAfter, func() {
		runtime.GC() // It takes two collections to empty a sync.Pool.
		debug.FreeOSMemory()
	})}
}

// Busy marks the start of work, and returns the function that marks its end.
func (i *Idle) Busy() (done func()) {
	i.add(1)
	return func() { i.add(-1) }
}

func (i *Idle) add(n int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.busy += n
	if i.busy == 0 {
		i.timer.Reset(idleAfter)
	} else {
		i.timer.Stop()
	}
}
