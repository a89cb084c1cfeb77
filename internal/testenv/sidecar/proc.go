package sidecar

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Process is a process on this machine.
type Process struct {
	PID, Parent int
	Command     string
	Zombie      bool
}

// Processes lists them all. It skips the test where there is no /proc.
func Processes(t testing.TB) []Process {
	if runtime.GOOS != "linux" {
		t.Skip("it looks at processes through Linux's /proc")
	}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	var all []Process
	for _, dir := range dirs {
		stat, err := os.ReadFile(dir + "/stat")
		command, _ := os.ReadFile(dir + "/cmdline")
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); err == nil && len(fields) > 1 {
			p := Process{Command: strings.TrimSpace(strings.ReplaceAll(string(command), "\x00", " ")), Zombie: fields[0] == "Z"}
			p.PID, _ = strconv.Atoi(filepath.Base(dir))
			p.Parent, _ = strconv.Atoi(fields[1])
			all = append(all, p)
		}
	}
	return all
}

// Descendants lists the processes below the server. As it adopts orphans, that
// is all that it ever started and that is still there.
func (s *Server) Descendants() []Process {
	all := Processes(s.t)
	found := []Process{{PID: s.Cmd.Process.Pid}}
	for i := 0; i < len(found); i++ {
		for _, p := range all {
			if p.Parent == found[i].PID {
				found = append(found, p)
			}
		}
	}
	return found[1:]
}

// Find waits for a descendant with this command line.
func (s *Server) Find(command string) (found Process) {
	s.t.Helper()
	Eventually(s.t, command+" to run", func() bool {
		for _, p := range s.Descendants() {
			if p.Command == command {
				found = p
			}
		}
		return found.PID != 0
	})
	return found
}

// Settle waits until only live workers are left, and no file is in the work directory.
func (s *Server) Settle() {
	s.t.Helper()
	Eventually(s.t, "processes and files to be cleaned up", func() bool {
		clean := true
		for _, p := range s.Descendants() {
			clean = clean && p.Command == "slipway-worker"
		}
		_ = filepath.WalkDir(s.WorkDir, func(name string, d fs.DirEntry, err error) error {
			clean = clean && err == nil && d.IsDir() && !strings.HasPrefix(filepath.Base(name), "build-")
			return nil
		})
		return clean
	})
}

func (s *Server) pids() []int {
	pids := []int{s.Cmd.Process.Pid}
	for _, p := range s.Descendants() {
		pids = append(pids, p.PID)
	}
	return pids
}

// Descriptors counts those that the server and its workers have open.
func (s *Server) Descriptors() (n int) {
	for _, pid := range s.pids() {
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		n += len(open)
	}
	return n
}

// OpenFiles returns paths to the files that the server has open, and whose names hold part.
func (s *Server) OpenFiles(part string) []string {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.Cmd.Process.Pid))
	return slices.DeleteFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return !strings.Contains(target, part)
	})
}

// MemoryMB sums the PSS of the server and its workers, and adds the archives in
// memory, which no process maps and so PSS leaves out.
func (s *Server) MemoryMB() float64 {
	var bytes int64
	for _, pid := range s.pids() {
		rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
			kB, _ := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
			bytes += kB << 10
		}
	}
	for _, link := range s.OpenFiles("/memfd:") {
		if info, err := os.Stat(link); err == nil {
			bytes += info.Size()
		}
	}
	return float64(bytes) / 1e6
}
