package server_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Under the name "probe", the test binary makes the system calls that no shell
// command makes. The tests aim it only at their own files and servers.
func init() {
	if filepath.Base(os.Args[0]) != "probe" {
		return
	}
	if err := probes[os.Args[1]](os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func number(text string) int { n, _ := strconv.Atoi(text); return n }

func dialer(network string) func(string) error {
	return func(address string) error { _, err := net.Dial(network, address); return err }
}

func opener(flags int) func(string) error {
	return func(name string) error { _, err := unix.Open(name, flags, 0); return err }
}

var probes = map[string]func(arg string) error{
	"unix": dialer("unix"), "tcp": dialer("tcp"), "udp": dialer("udp"),
	"open":            opener(unix.O_RDONLY),
	"open-truncating": opener(unix.O_RDONLY | unix.O_TRUNC),
	"open-blind":      opener(unix.O_ACCMODE | unix.O_TRUNC),
	"truncate":        func(name string) error { return unix.Truncate(name, 0) },
	"openat2": func(name string) error {
		_, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_TRUNC})
		return err
	},
	"datagram": func(name string) error {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte{0}, 0, &unix.SockaddrUnix{Name: name})
	},
	"watch": func(dir string) error {
		fd, err := unix.InotifyInit()
		_, watchErr := unix.InotifyAddWatch(fd, dir, unix.IN_CREATE)
		return errors.Join(err, watchErr)
	},
	"limits": func(pid string) error { return unix.Prlimit(number(pid), unix.RLIMIT_CORE, &unix.Rlimit{}, nil) },
	"nice":   func(pid string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(pid), 19) },
	"trace":  func(pid string) error { return unix.PtraceSeize(number(pid)) },
	"io_uring": func(string) error {
		var params [120]byte
		if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0); errno != 0 {
			return errno
		}
		return nil
	},
}
