package ownsocket

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// Receive reads one message into data, with room for so many descriptors or one more. They are close-on-exec.
func Receive(socket int, data []byte, room int) (n int, fds []int, err error) {
	// A read that finds no room for the descriptors loses them. A peek gets copies, and can be repeated.
	fds, err = descriptor.Make(func() (fds []int, err error) {
		n, fds, err = peek(socket, data, room)
		return fds, err
	})
	if err != nil {
		return 0, nil, err
	}
	if n > 0 {
		_, _ = unix.Read(socket, data[:n]) // it is there, so this cannot wait
	}
	return n, fds, nil
}

func peek(socket int, data []byte, room int) (n int, fds []int, err error) {
	control, controlSize, flags := make([]byte, unix.CmsgSpace(4*room)), 0, 0
	for err = unix.EINTR; err == unix.EINTR; {
		n, controlSize, flags, _, err = unix.Recvmsg(socket, data, control, unix.MSG_CMSG_CLOEXEC|unix.MSG_PEEK)
	}
	if err != nil {
		return 0, nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0]) // none, if it is another kind of message
	}
	if flags&unix.MSG_CTRUNC != 0 {
		CloseAll(fds)
		if len(fds) >= room {
			return 0, nil, fmt.Errorf("more than %d descriptors came", room)
		}
		return 0, nil, unix.EMFILE
	}
	return n, fds, nil
}

// Ask connects to a socket of this user's, waits for its one message, and returns it as Receive does.
func Ask(in Namespace, name string, data []byte, room int) (n int, fds []int, err error) {
	socket, err := in.AwaitSocket()
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = unix.Close(socket) }()
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Connect(socket, &unix.SockaddrUnix{Name: name})
	}
	if err == nil {
		_, err = in.PeerOf(socket)
	}
	if err != nil {
		return 0, nil, err
	}
	return Receive(socket, data, room)
}

// CloseAll closes descriptors that were received.
func CloseAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
