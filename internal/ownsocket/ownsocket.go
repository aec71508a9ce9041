// Package ownsocket keeps Unix sockets among the processes of one user. An abstract socket leaves
// no file, but anybody can dial or take its name, so both ends must check who the other is.
package ownsocket

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// ErrStranger is the error for a socket whose other end is not this user's.
var ErrStranger = errors.New("its socket belongs to another user")

// PeerOf returns the process at the other end of a Unix socket, if it is this user's.
func PeerOf(socket int) (pid int, err error) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	if int(peer.Uid) != os.Geteuid() {
		return 0, ErrStranger
	}
	return int(peer.Pid), nil
}

// Peer is PeerOf for a connection.
func Peer(conn net.Conn) (pid int, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { pid, err = PeerOf(int(fd)) })
	return pid, errors.Join(closed, err)
}

// Dial connects to a Unix socket of this user's, and returns the process that listens on it.
func Dial(name string) (conn net.Conn, pid int, err error) {
	if conn, err = descriptor.Dial(context.Background(), new(net.Dialer), "unix", name); err != nil {
		return nil, 0, err
	}
	if pid, err = Peer(conn); err != nil {
		return nil, 0, errors.Join(err, conn.Close())
	}
	return conn, pid, nil
}

// Accept is AcceptAnybody, but hangs up on other users of a Unix socket.
func Accept(l net.Listener, take func(net.Conn)) {
	AcceptAnybody(l, func(conn net.Conn) {
		if _, local := conn.(*net.UnixConn); local {
			if _, err := Peer(conn); err != nil {
				_ = conn.Close()
				return
			}
		}
		take(conn)
	})
}

// AcceptAnybody passes on connections until the listener is closed. It is for callers that must prove a secret.
func AcceptAnybody(l net.Listener, take func(net.Conn)) {
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors for now
			time.Sleep(100 * time.Millisecond)
			continue
		}
		take(conn)
	}
}
