package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/internal/limit"
)

const adoptsOrphans = true

func becomeSubreaper() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// descendants lists the processes below this one.
func descendants() []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				children[p.parent] = append(children[p.parent], p)
			}
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

func readProcess(pid int) (process, bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name comes in parentheses, and may hold any character.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) < 3 {
		return process{}, false
	}
	number := func(i int) int { n, _ := strconv.Atoi(string(fields[i])); return n }
	return process{pid: pid, parent: number(1), group: number(2)}, true
}

// usage sums the processes' threads, and the memory that they alone hold.
func usage(processes []process) (threads int, memory limit.Size) {
	for _, p := range processes {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
		number := func(field string) (n int) {
			_, rest, _ := bytes.Cut(status, []byte("\n"+field+":"))
			_, _ = fmt.Sscan(string(rest[:min(len(rest), 32)]), &n) // A zombie has no such line.
			return n
		}
		threads += number("Threads")
		memory += limit.Size(number("RssAnon")+number("RssShmem")) << 10
	}
	return threads, memory
}

// unlinkedSize is the size of the deleted files that the processes hold open.
func unlinkedSize(processes []process) (size limit.Size) {
	seen := map[uint64]bool{}
	for _, link := range descriptors(processes) {
		var stat unix.Stat_t
		if unix.Stat(link, &stat) == nil && stat.Nlink == 0 && !seen[stat.Ino] {
			seen[stat.Ino], size = true, size+limit.Size(stat.Blocks*512)
		}
	}
	return size
}

func descriptors(processes []process) (all []string) {
	for _, p := range processes {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		all = append(all, links...)
	}
	return all
}

func openForWriting(processes []process) []string {
	var files []string
	for _, link := range descriptors(processes) {
		if info, err := os.Lstat(link); err == nil && info.Mode()&0o200 != 0 {
			if target, err := os.Readlink(link); err == nil {
				files = append(files, target)
			}
		}
	}
	return files
}
