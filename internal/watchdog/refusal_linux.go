package watchdog

import (
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// runtimeWrite takes the place of the Go runtime's own write. The runtime's source
// promises to keep this variable, as widely used packages link to it.
//
//go:linkname runtimeWrite runtime.overrideWrite
var runtimeWrite func(fd uintptr, p unsafe.Pointer, n int32) int32

var refusalMessage atomic.Pointer[[]byte]

func init() { runtimeWrite = writeOrExplain }

// onRefusedMemory sets what this process prints, in place of Go's stack dump,
// when the kernel refuses an allocation. Go offers no way to recover from that.
func onRefusedMemory(message string) {
	line := []byte(message + "\n")
	refusalMessage.Store(&line)
}

// writeOrExplain runs inside the runtime, so it must not allocate.
//
//go:norace
func writeOrExplain(fd uintptr, p unsafe.Pointer, n int32) int32 {
	if fd == uintptr(syscall.Stderr) && isRefusal(unsafe.String((*byte)(p), n)) {
		if line := refusalMessage.Load(); line != nil {
			_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&(*line)[0])), uintptr(len(*line)))
			_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 1, 0, 0)
		}
	}
	written, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(p), uintptr(n))
	if errno != 0 {
		return -int32(errno)
	}
	return int32(written)
}

func isRefusal(runtimeMessage string) bool {
	// Go 1.26's garbage collector does not check whether it got the memory for its work queue, and so crashes.
	if strings.HasPrefix(runtimeMessage, "SIGSEGV") {
		return refusesMemory()
	}
	return strings.Contains(runtimeMessage, string(HeapExhausted)) || strings.Contains(runtimeMessage, "cannot allocate memory")
}

// refusesMemory asks the kernel for as much memory as the garbage collector's largest work queue.
// The memory is not given back, as the process is about to end.
func refusesMemory() bool {
	const size = 1 << 20
	_, _, errno := syscall.RawSyscall6(syscall.SYS_MMAP, 0, size,
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON, 0, 0)
	return errno == syscall.ENOMEM
}
