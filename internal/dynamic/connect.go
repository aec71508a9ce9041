package dynamic

import (
	"context"
	"io"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/diagnose/direct"
	"github.com/highball-mpi/highball/internal/dynamic/port"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Info is the keys and values that the program has given a call.
type Info map[string]string

// OpenPort returns the name of a new port.
func (m *Manager) OpenPort(info Info) (string, error) {
	var listeners []net.Listener
	if m.Params.AllowsRemoteTCP() && info["scope"] != "host" {
		var err error
		if listeners, err = m.listen(info); err != nil {
			return "", err
		}
	}
	p, err := port.Open(stack(), listeners)
	if err != nil {
		return "", mpierr.New(mpierr.Port, "can't open a port: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ports == nil {
		m.ports = map[string]*port.Port{}
	}
	m.ports[p.String()] = p
	return p.String(), nil
}

// listen opens a port's way in from other hosts. A host with no network has none.
func (m *Manager) listen(info Info) ([]net.Listener, error) {
	allows := func(name string, a netip.Addr) bool { return !a.IsLoopback() && m.Params.AllowsInterface(name, a) }
	first, last := m.Params.FirstPort, m.Params.LastPort
	address, number := info["ip_address"], info["ip_port"]
	if address != "" {
		wanted, err := netip.ParseAddr(address)
		if err != nil {
			return nil, mpierr.New(mpierr.InfoValue, "ip_address is %.60q, which is no IP address", address)
		}
		allows = func(_ string, a netip.Addr) bool { return a == wanted }
	}
	if number != "" {
		n, err := strconv.ParseUint(number, 10, 16)
		if err != nil {
			return nil, mpierr.New(mpierr.InfoValue, "ip_port is %.60q, which is no number from 0 to 65535", number)
		}
		first, last = int(n), int(n)
	}
	listeners := direct.OpenPorts(allows, first, last)
	if len(listeners) == 0 && address+number != "" {
		return nil, mpierr.New(mpierr.Port, "can't listen at ip_address %q and ip_port %q: this host has no such address, or the port is taken", address, number)
	}
	return listeners, nil
}

func (m *Manager) ownPort(name string, take bool) (*port.Port, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name = strings.TrimSpace(name)
	p := m.ports[name]
	if p == nil {
		return nil, mpierr.New(mpierr.Port, "this process has no open port of that name")
	}
	if take {
		delete(m.ports, name)
	}
	return p, nil
}

// ClosePort turns away those that wait at a port, and all who come later.
func (m *Manager) ClosePort(name string) error {
	p, err := m.ownPort(name, true)
	if err == nil {
		p.Close()
	}
	return err
}

// PortArguments returns what only the root of a call has.
type PortArguments func() (name string, info Info, err error)

// Accept joins c's group to the next one that connects to a port of the root's.
func (m *Manager) Accept(c *comm.Comm, root int, arguments PortArguments) (*comm.Comm, error) {
	return m.negotiateAtPort(c, coll.CommAccept, root, arguments, m.accept)
}

// Connect joins c's group to the one that accepts at a port.
func (m *Manager) Connect(c *comm.Comm, root int, arguments PortArguments) (*comm.Comm, error) {
	return m.negotiateAtPort(c, coll.CommConnect, root, arguments, dial)
}

func (m *Manager) accept(ctx context.Context, name string) (net.Conn, error) {
	p, err := m.ownPort(name, false)
	if err != nil {
		return nil, err
	}
	return p.Accept(ctx)
}

func dial(ctx context.Context, name string) (net.Conn, error) { return port.Dial(ctx, stack(), name) }

func (m *Manager) negotiateAtPort(c *comm.Comm, kind coll.Kind, root int, arguments PortArguments,
	reach func(ctx context.Context, name string) (net.Conn, error),
) (*comm.Comm, error) {
	all, err := c.Participants(kind, root)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	inter, err := m.Negotiate(all, func() (comm.Swap, error) {
		name, info, err := arguments()
		if err != nil {
			return nil, err
		}
		var usual time.Duration
		if kind == coll.CommConnect { // the standard has it give up in the end
			usual = m.Params.ConnectTimeout
		}
		ctx, cancel, err := info.deadline(usual)
		if err != nil {
			return nil, err
		}
		defer cancel()
		m.await(func() { conn, err = reach(ctx, name) })
		return m.swapOver(conn, mpierr.Port), err
	})
	if conn != nil {
		_ = conn.Close()
	}
	return inter, err
}

// deadline takes a limit of 0 for none.
func (info Info) deadline(limit time.Duration) (context.Context, context.CancelFunc, error) {
	const longest = 1e9
	if text, given := info["timeout"]; given {
		seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(seconds >= 0) {
			return nil, nil, mpierr.New(mpierr.InfoValue, "timeout is %.60q, which is no number of seconds", text)
		}
		limit = time.Duration(math.Ceil(min(seconds, longest) * float64(time.Second)))
	}
	if limit == 0 {
		return context.Background(), func() {}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	return ctx, cancel, nil
}

func (m *Manager) swapOver(stream io.ReadWriter, class mpierr.Class) comm.Swap {
	return func(ours, theirs any) (err error) {
		m.await(func() { err = port.Swap(stream, ours, theirs) })
		if err != nil {
			return mpierr.New(class, "lost the other side while connecting: %w", err)
		}
		return nil
	}
}

// Join returns an intercommunicator to the process that joins at the other end of a socket. It leaves
// the socket as it was, with nothing to read.
func (m *Manager) Join(fd int) (*comm.Comm, error) {
	if kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil || kind != unix.SOCK_STREAM {
		return nil, mpierr.New(mpierr.Arg, "descriptor %d is not a stream socket", fd)
	}
	self, err := m.Process.Self().Participants(coll.CommJoin, 0)
	if err != nil {
		return nil, err
	}
	return m.Negotiate(self, func() (comm.Swap, error) { return m.swapOver(programSocket(fd), mpierr.Other), nil })
}

// A programSocket is the program's own, which may block or not.
type programSocket int

func (s programSocket) Read(b []byte) (int, error) {
	n, err := s.when(unix.POLLIN, func() (int, error) { return unix.Read(int(s), b) })
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s programSocket) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		n, err = s.when(unix.POLLOUT, func() (int, error) { return unix.SendmsgN(int(s), b[written:], nil, nil, unix.MSG_NOSIGNAL) })
		written += n
	}
	return written, err
}

func (s programSocket) when(event int16, try func() (int, error)) (int, error) {
	for {
		if n, err := try(); err != unix.EAGAIN && err != unix.EINTR {
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s), Events: event}}, -1) // the next try says what is wrong
	}
}
