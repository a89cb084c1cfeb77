package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/limit"
)

// setRlimits sets what the command inherits. The kernel's limits are for one
// process or for a whole user, so the rest is left to police.
func (c Command) setRlimits() error {
	var data, size syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_DATA, &data), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &size)); err != nil {
		return err
	}
	data.Cur = data.Max // The worker's would fail programs that only reserve much.
	if most := uint64(c.Limits.BuildDisk); most > 0 {
		size.Max = min(size.Max, most+1)
		size.Cur = min(size.Cur, size.Max)
	}
	return errors.Join(
		syscall.Setrlimit(syscall.RLIMIT_DATA, &data),
		syscall.Setrlimit(syscall.RLIMIT_FSIZE, &size),
		syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}),
	)
}

// police reports the first limit that the command's processes pass together.
func (c Command) police() <-chan error {
	passed := make(chan error, 2)
	watch := func(every time.Duration, check func() error) {
		for pause := every; ; {
			time.Sleep(pause)
			began := time.Now()
			if err := check(); err != nil {
				passed <- err
				return
			}
			pause = max(every, 4*time.Since(began))
		}
	}
	go watch(50*time.Millisecond, c.checkProcesses)
	go watch(250*time.Millisecond, c.checkDisk)
	return passed
}

func (c Command) checkProcesses() error {
	threads, memory := usage(descendants())
	switch l := c.Limits; {
	case limit.Over(threads, l.BuildProcesses):
		return limit.Exceeded("the number of its processes and threads", l.BuildProcesses, limit.BuildProcessesVariable)
	case limit.Over(memory, l.Memory):
		return limit.Exceeded("the memory it needs", l.Memory, limit.MemoryVariable)
	}
	return nil
}

// entryCost is counted for an empty file too, as each takes an inode.
const entryCost = 4096

// checkRoom fails a command that may have been cut off in a write, even if it
// did not notice: half a YAML stream is often valid.
func (c Command) checkRoom() error {
	var stat syscall.Statfs_t
	if len(c.Write) > 0 && syscall.Statfs(c.Write[0], &stat) == nil && stat.Blocks > 0 && stat.Bavail == 0 {
		return errors.New("the disk is full, so its output may be cut short")
	}
	return nil
}

func (c Command) checkDisk() error {
	most := c.Limits.BuildDisk
	if most == 0 {
		return nil
	}
	used := unlinkedSize(descendants())
	visit := func(name string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		if errors.Is(err, syscall.ENAMETOOLONG) {
			return errors.New("it made directories too deep to measure")
		}
		if err != nil {
			return nil // It was removed meanwhile.
		}
		if info.IsDir() && info.Mode()&0o500 != 0o500 {
			_ = os.Chmod(name, info.Mode()|0o500) // A closed directory would hide its files.
		}
		used += max(limit.Size(info.Sys().(*syscall.Stat_t).Blocks*512), entryCost)
		if used > most {
			return limit.Exceeded("the build's use of disk", most, limit.BuildDiskVariable)
		}
		return nil
	}
	for _, dir := range c.Write {
		if err := filepath.WalkDir(dir, visit); err != nil {
			return err
		}
	}
	return nil
}
