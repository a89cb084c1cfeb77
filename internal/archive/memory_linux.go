package archive

import (
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns memory that a worker can be handed as a descriptor.
func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("archive", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "archive"), nil
}
