package sandbox

import (
	"net"
	"os"
	"syscall"
)

// SocketPair returns our end of a new connection, and a child's.
func SocketPair() (*net.UnixConn, *os.File, error) {
	// The lock keeps another child from inheriting them meanwhile.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	ours, err := connection(fds[0])
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// ParentSocket returns a child's end, by its index among the extra files.
func ParentSocket(index int) (*net.UnixConn, error) { return connection(3 + index) }

// sharedDescriptor is where a command finds Streams.Shared. Shell scripts use
// the numbers up to 9 as they please, and bash the next few.
const sharedDescriptor = 39

// SharedSocket returns Streams.Shared, inside a command. The command's children still inherit the descriptor.
func SharedSocket() (*net.UnixConn, error) {
	duplicate, err := syscall.Dup(sharedDescriptor)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return connection(duplicate)
}

// connection takes over fd. The descriptor that replaces it is not inherited.
func connection(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, syscall.ENOTSOCK
	}
	return unix, nil
}

// SendFile passes a descriptor to the other end's ReceiveFile.
func SendFile(conn *net.UnixConn, file *os.File) error {
	_, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(file.Fd())), nil)
	return err
}

// ReceiveFile takes the descriptor that SendFile passed.
func ReceiveFile(conn *net.UnixConn) (*os.File, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, syscall.EBADMSG
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "received"), nil
}
