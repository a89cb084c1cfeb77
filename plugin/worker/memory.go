package worker

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/limit"
)

const (
	// maxStack ends endless recursion long before Go's own gigabyte.
	maxStack = 256 << 20
	// deepStack is more than any render uses unless it recurses by the thousand.
	deepStack = 4 << 20
	// mappedSlack is address space that a worker maps and hardly uses, such as thread stacks.
	mappedSlack = 256 << 20
)

// becomeExpendable asks the kernel, when memory is short, to kill this process
// or its build rather than the server.
func becomeExpendable() {
	debug.SetMaxStack(maxStack)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Only Linux has it.
}

// holdTo ends this process if it uses more memory than most, until unwatch is called.
func holdTo(most limit.Size) (unwatch func()) {
	if most == 0 {
		return func() {}
	}
	debug.SetMemoryLimit(int64(most) / 4 * 3)
	// One huge allocation would come between two looks, so the kernel refuses it.
	var data syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) == nil {
		data.Cur = min(data.Max, uint64(most)/4*5+mappedSlack)
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &data) // The watch below still holds.
	}
	done := make(chan struct{})
	go func() {
		samples := []metrics.Sample{
			{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
		}
		for ticks := time.Tick(25 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			metrics.Read(samples)
			if samples[0].Value.Uint64()-samples[1].Value.Uint64()-samples[2].Value.Uint64() > uint64(most) {
				cause := "out of memory"
				if samples[3].Value.Uint64() > deepStack {
					cause = "stack overflow"
				}
				fmt.Fprintln(os.Stderr, "\nfatal error:", cause) // As Go's runtime would say it.
				os.Exit(2)
			}
		}
	}()
	return func() { close(done) }
}

const (
	// gcPercent trades memory for speed while there is work: the renderers make
	// much garbage over a small live heap.
	gcPercent = 200
	idleAfter = 2 * time.Second
)

// Idle gives memory back to the system once a process has nothing to do.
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
