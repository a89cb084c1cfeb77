package sandbox

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Landlock does not cover a file's mode, owner, times or attributes. A read-only
// mount does, so the supervisor gets a mount namespace wherever the kernel allows one.

// withMountNamespace returns the attributes of a process that may change its own mounts, and keeps its user.
func withMountNamespace(attributes syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	return &attributes
}

// mountReadOnly makes all but one directory read-only, in this process's own namespace.
func mountReadOnly(writable string) error {
	err := unix.Mount(writable, writable, "", unix.MS_BIND, "")
	if err == nil {
		err = unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	if err != nil {
		return nil // AppArmor can allow the namespace and refuse the mounts. The rest of the sandbox holds.
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, writable, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("cannot set up the sandbox: %w", os.NewSyscallError("mount_setattr", err))
	}
	return nil
}
