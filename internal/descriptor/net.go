package descriptor

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Dial is [net.Dialer.DialContext] through Make.
func Dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	return Make(func() (net.Conn, error) { return dialer.DialContext(ctx, network, address) })
}

// A listener waits for a caller first, and only then makes a descriptor. Package net does both in one
// call, and the program may close a standard descriptor while that waits.
type listener struct {
	file    *os.File
	raw     syscall.RawConn
	address net.Addr
	closed  atomic.Bool
}

// Listen is [net.Listen] for TCP and abstract Unix sockets, whose connections are made through Make.
func Listen(network, address string) (net.Listener, error) {
	return Make(func() (net.Listener, error) {
		plain, err := net.Listen(network, address)
		if err != nil {
			return nil, err
		}
		defer func() { _ = plain.Close() }()
		l := &listener{address: plain.Addr()}
		if l.file, err = plain.(interface{ File() (*os.File, error) }).File(); err != nil {
			return nil, err
		}
		l.raw, _ = l.file.SyscallConn() // fails only for nil
		return l, nil
	})
}

func (l *listener) Accept() (net.Conn, error) {
	var fd int
	var err error
	if failure := l.raw.Read(func(listening uintptr) bool {
		fd, err = Accept(int(listening), 0)
		return !errors.Is(err, unix.EAGAIN)
	}); failure != nil && l.closed.Load() {
		return nil, net.ErrClosed
	} else if err = errors.Join(failure, err); err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "connection")
	defer func() { _ = file.Close() }()
	return Make(func() (net.Conn, error) { return net.FileConn(file) })
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.file.Close()
}
