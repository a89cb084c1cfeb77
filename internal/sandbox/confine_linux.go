//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// niceness lets the server and the supervisor run while a build takes every core.
const niceness = 10

// confineThread confines the calling thread, and so all that it starts. It
// needs no privilege, and gives up any that it has.
func confineThread(c Command) error {
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), niceness) // It may be nicer already.
	if c.Sandbox.Mode == Off {
		return nil
	}
	if _, err := c.Sandbox.Check(); err != nil {
		return err
	}
	err := os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if version := c.Sandbox.landlock(); err == nil && version > 0 {
		err = restrictFiles(version, c.Sandbox.readable(), c.Write)
	}
	if err == nil {
		var none [2]unix.CapUserData
		err = os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
	}
	if err == nil && hasSeccomp() {
		err = restrictCalls(c.Sandbox)
	}
	if err != nil {
		return fmt.Errorf("cannot set up the sandbox: %w", err)
	}
	return nil
}
