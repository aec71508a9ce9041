package bootstrap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// borrowSocket asks mpirun's agent for the socket that a wrapper has closed. The copy is close-on-exec.
func borrowSocket(agent string, rank, size int) (fd int, ok bool) {
	if agent == "" || hasJoined("self") {
		return 0, false
	}
	conn, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer func() { _ = unix.Close(conn) }()
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Connect(conn, &unix.SockaddrUnix{Name: agent})
	}
	if err != nil {
		return 0, false
	}
	// Anybody can take an abstract name once it is free.
	if peer, err := unix.GetsockoptUcred(conn, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Uid) != os.Geteuid() {
		return 0, false
	}
	label, fd, ok := receiveDescriptor(conn)
	if ok && label != pmi.Label(rank, size) { // another launcher, run as a rank, has passed the variable on
		_ = unix.Close(fd)
		return 0, false
	}
	return fd, ok
}

func receiveDescriptor(conn int) (text string, fd int, ok bool) {
	data, control := make([]byte, 64), make([]byte, unix.CmsgSpace(4))
	n, controlLength, err := 0, 0, error(unix.EINTR)
	for err == unix.EINTR {
		n, controlLength, _, _, err = unix.Recvmsg(conn, data, control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return "", 0, false
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) != 1 {
		return "", 0, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 1 {
		return "", 0, false
	}
	return string(data[:n]), fds[0], true
}
