package bootstrap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
)

// BorrowShelf returns a copy of the descriptor that this rank records through, for when a wrapper
// has closed it. A rank's child gets none, or it would write in its parent's book.
func BorrowShelf(environ []string) (fd int, ok bool) {
	var rank, size int
	if number(environ, "PMI_RANK", &rank) != nil || number(environ, "PMI_SIZE", &size) != nil || descendsFromRank(environ) {
		return 0, false
	}
	return borrow(getenv(environ, pmi.AgentVariable), rank, size, pmi.LentShelf)
}

// borrow asks mpirun's agent for a descriptor that a wrapper has closed. The copy is close-on-exec.
func borrow(agent string, rank, size, which int) (fd int, ok bool) {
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
	label, lent := receiveDescriptors(conn)
	for i, copied := range lent {
		// The label differs if another launcher, run as a rank, has passed the variable on.
		if i == which && label == pmi.Label(rank, size) {
			fd, ok = copied, true
		} else {
			_ = unix.Close(copied)
		}
	}
	return fd, ok
}

func receiveDescriptors(conn int) (text string, fds []int) {
	data, control := make([]byte, 64), make([]byte, unix.CmsgSpace(4*pmi.MostLent))
	n, controlLength, err := 0, 0, error(unix.EINTR)
	for err == unix.EINTR {
		n, controlLength, _, _, err = unix.Recvmsg(conn, data, control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return "", nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) != 1 {
		return "", nil
	}
	fds, _ = unix.ParseUnixRights(&messages[0]) // none, if it is another kind of message
	return string(data[:n]), fds
}
