//go:build amd64 || arm64

package sandbox

import (
	"os"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// rule fails a system call with errno when all its tests hold.
type rule struct {
	call  uint32
	when  []test
	errno unix.Errno
}

// test compares the masked low half of an argument, which is all that the
// kernel reads of the ints tested here.
type test struct {
	argument    int
	mask, value uint32
	equal       bool
}

func is(argument int, mask, value uint32) test    { return test{argument, mask, value, true} }
func isNot(argument int, mask, value uint32) test { return test{argument, mask, value, false} }

// The offsets in struct seccomp_data.
const (
	callOffset         = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// foreignCalls is where the x32 numbering starts, which the rules would miss.
const foreignCalls = 0x4000_0000

func compile(list []rule) []bpf.Instruction {
	load := func(offset int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(offset), Size: 4} }
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	program := []bpf.Instruction{
		load(architectureOffset), bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1}, fail(unix.ENOSYS),
		load(callOffset), bpf.JumpIf{Cond: bpf.JumpLessThan, Val: foreignCalls, SkipTrue: 1}, fail(unix.ENOSYS),
	}
	for _, r := range list {
		// Each test is three instructions, and any miss skips to the next rule.
		left := uint8(3*len(r.when) + 1)
		program = append(program, load(callOffset), bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: r.call, SkipTrue: left})
		for _, t := range r.when {
			left -= 3
			miss := bpf.JumpIf{Cond: bpf.JumpEqual, Val: t.value, SkipTrue: left}
			if t.equal {
				miss.Cond = bpf.JumpNotEqual
			}
			program = append(program, load(argumentsOffset+8*t.argument), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask}, miss)
		}
		program = append(program, fail(r.errno))
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// hasSeccomp offers no filter: a kernel that takes filters rejects the address.
func hasSeccomp() bool {
	return unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0) == unix.EFAULT
}

func restrictCalls(c Config) error {
	raw, err := bpf.Assemble(compile(rules(c)))
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, in := range raw {
		filter[i] = unix.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
