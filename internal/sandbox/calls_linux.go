//go:build amd64 || arm64

package sandbox

import "golang.org/x/sys/unix"

// refusedCalls reach past Landlock: into other processes, into what all
// processes of a user share, or into the mount table.
var refusedCalls = []uint32{
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PROCESS_MADVISE, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
	unix.SYS_MIGRATE_PAGES, unix.SYS_MOVE_PAGES, unix.SYS_PERF_EVENT_OPEN, unix.SYS_BPF, unix.SYS_USERFAULTFD,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
	unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
	unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
	unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_FANOTIFY_INIT, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_IOPRIO_SET,
	unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
}

// hiddenCalls take arguments that a filter cannot see. Programs that are told
// there is no such call fall back to the older ones.
var hiddenCalls = []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_CLONE3, unix.SYS_OPENAT2}

// selfOnlyCalls take a process id first, where 0 is the caller.
var selfOnlyCalls = []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETATTR, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETSCHEDULER}

func rules(c Config) []rule {
	const all = ^uint32(0)
	var list []rule
	refuse := func(call uint32, when ...test) { list = append(list, rule{call, when, unix.EPERM}) }
	for _, call := range refusedCalls {
		refuse(call)
	}
	for _, call := range hiddenCalls {
		list = append(list, rule{call: call, errno: unix.ENOSYS})
	}
	for _, call := range selfOnlyCalls {
		refuse(call, isNot(0, all, 0))
	}
	refuse(unix.SYS_SETPRIORITY, isNot(1, all, 0))
	refuse(unix.SYS_SETPRIORITY, isNot(0, all, unix.PRIO_PROCESS))
	refuse(unix.SYS_CLONE, isNot(0, unix.CLONE_NEWUSER, 0))
	refuse(unix.SYS_KILL, is(0, all, all)) // -1 is every process.

	// No Unix socket can be made but a connected pair: a datagram one could still send to a name.
	if c.Network {
		refuse(unix.SYS_SOCKET, isNot(0, all, unix.AF_INET), isNot(0, all, unix.AF_INET6))
	} else {
		refuse(unix.SYS_SOCKET)
	}
	const socketType = 0xf
	refuse(unix.SYS_SOCKETPAIR, isNot(0, all, unix.AF_UNIX))
	refuse(unix.SYS_SOCKETPAIR, isNot(1, socketType, unix.SOCK_STREAM), isNot(1, socketType, unix.SOCK_SEQPACKET))

	for call, flags := range openCalls {
		// This mode asks for neither reading nor writing, so Landlock lets it open anything.
		refuse(call, is(flags, unix.O_ACCMODE, unix.O_ACCMODE))
		if c.landlock() < withTruncate {
			refuse(call, is(flags, unix.O_ACCMODE|unix.O_TRUNC, unix.O_RDONLY|unix.O_TRUNC))
		}
	}
	if c.landlock() < withTruncate {
		refuse(unix.SYS_TRUNCATE)
	}
	return list
}
