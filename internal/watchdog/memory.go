package watchdog

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/limit"
)

const (
	// maxStack ends endless recursion long before Go's own limit, which is a crash.
	maxStack = 256 << 20
	// deepStack is more than any render uses unless it recurses by the thousand.
	deepStack = 4 << 20
	// mappedSlack is address space that a worker maps and hardly uses, such as thread stacks.
	mappedSlack = 256 << 20
	watchPeriod = 10 * time.Millisecond
)

// MemoryCause is why a render needs too much memory, in the words of Go's runtime.
type MemoryCause string

// The causes.
const (
	HeapExhausted MemoryCause = "out of memory"
	StackOverflow MemoryCause = "stack overflow"
)

// Explain returns the error for the user, given the memory limit.
func (cause MemoryCause) Explain(most limit.Size) error {
	if cause == StackOverflow {
		return errors.New("it recursed until it ran out of memory; look for a function or template that calls itself without end")
	}
	return limit.Exceeded("the memory it needs", most, limit.MemoryVariable)
}

// preferForOOMKill asks the kernel, when memory is short, to kill this process
// or its build rather than the server.
func preferForOOMKill() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Only Linux has it.
}

// watchMemory reports when this process uses more memory than most, or recurses
// without end, until unwatch is called. Zero is no limit.
func watchMemory(most limit.Size) (overLimit <-chan MemoryCause, unwatch func()) {
	debug.SetMaxStack(math.MaxInt32) // The check of maxStack must come before Go's own.
	if most > 0 {
		debug.SetMemoryLimit(int64(most) / 4 * 3)
	}
	report, done := make(chan MemoryCause, 1), make(chan struct{})
	go func() {
		defer close(report)
		for ticks := time.Tick(watchPeriod); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			used, stacks := measureMemory()
			exhausted := most > 0 && used > uint64(most)
			switch {
			case stacks > maxStack || exhausted && stacks > deepStack:
				report <- StackOverflow
				return
			case exhausted:
				report <- HeapExhausted
				return
			}
		}
	}()
	return report, func() { close(done) }
}

// measureMemory counts an allocation as soon as it is made, before its pages are touched.
func measureMemory() (used, stacks uint64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(samples)
	total, released, free := samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()
	return total - released - free, samples[3].Value.Uint64()
}

// refuseMemoryOver has the kernel refuse an allocation far over most, until lift
// is called. watchMemory alone is not enough: a garbage collection can pause it for
// as long as the render takes to fill one huge allocation.
func refuseMemoryOver(most limit.Size) (lift func()) {
	var before syscall.Rlimit
	if most == 0 || syscall.Getrlimit(syscall.RLIMIT_DATA, &before) != nil {
		return func() {}
	}
	lowered := syscall.Rlimit{Cur: min(before.Max, uint64(most)/4*5+mappedSlack), Max: before.Max}
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &lowered) // If this fails, watchMemory still applies.
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_DATA, &before) }
}

// ExitOverMemory ends this process if it uses more memory than most before unwatch is called.
// The process prints the cause as Go's runtime would, so that its parent has one kind of crash to explain.
func ExitOverMemory(most limit.Size) (unwatch func()) {
	// The message starts a new line, since the runtime may have printed part of a line already.
	onRefusedMemory("\nfatal error: " + string(HeapExhausted))
	refuseMemoryOver(most)
	overLimit, unwatch := watchMemory(most)
	go func() {
		if cause, over := <-overLimit; over {
			fmt.Fprintln(os.Stderr, "\nfatal error:", cause)
			os.Exit(2)
		}
	}()
	return unwatch
}
