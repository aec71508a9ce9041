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
	return connect(func() (net.Conn, error) { return dialer.DialContext(ctx, network, address) })
}

// connect is Make for a connection. It moves one off a standard descriptor that another thread closed meanwhile.
func connect(create func() (net.Conn, error)) (net.Conn, error) {
	conn, err := Make(create)
	if err != nil {
		return nil, err
	}
	standard := false
	if err := control(conn, func(fd int) { standard = fd <= unix.Stderr }); err != nil || !standard {
		return conn, nil
	}
	defer func() { _ = conn.Close() }()
	file, err := duplicate(conn)
	if err != nil {
		return nil, err
	}
	return connectionOf(file)
}

// connectionOf closes the file.
func connectionOf(file *os.File) (net.Conn, error) {
	defer func() { _ = file.Close() }()
	return connect(func() (net.Conn, error) { return net.FileConn(file) })
}

// control passes on the descriptor of one of package net's connections or listeners.
func control(socket any, use func(fd int)) error {
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}

func duplicate(socket any) (*os.File, error) {
	var copied int
	var err error
	closed := control(socket, func(fd int) { copied, err = Open(func() (int, error) { return copyFrom(fd, 0) }) })
	if err = errors.Join(closed, err); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), "socket"), nil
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
	plain, err := Make(func() (net.Listener, error) { return net.Listen(network, address) })
	if err != nil {
		return nil, err
	}
	defer func() { _ = plain.Close() }()
	l := &listener{address: plain.Addr()}
	if l.file, err = duplicate(plain); err != nil {
		return nil, err
	}
	l.raw, _ = l.file.SyscallConn() // fails only for nil
	return l, nil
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
	return connectionOf(os.NewFile(uintptr(fd), "socket"))
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.file.Close()
}
