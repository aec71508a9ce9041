package tcp

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/transport"
)

// A listener that is bound to an interface answers on that interface. Two in one subnet would
// otherwise both answer on whichever the routing table lists first.
type listener struct {
	t *Transport
	socket
	nic int // or routed
}

// maxUnauthenticated bounds the accepted connections that have yet to show the secret.
const maxUnauthenticated = 64

func (t *Transport) listen() (err error) {
	n := t.network
	address, external := netip.IPv6Unspecified(), 0
	for _, i := range n.nics {
		if !i.loopback() {
			external++
		}
	}
	if len(n.nics) == 1 && (external == 0 || len(n.nics[0].addresses) == 1) {
		address = n.nics[0].addresses[0].Addr()
	}
	if n.port, err = t.listenOn(address, routed); errors.Is(err, unix.EAFNOSUPPORT) {
		address = netip.IPv4Unspecified()
		n.port, err = t.listenOn(address, routed)
	}
	for i := 0; i < len(n.nics) && err == nil; i++ {
		n.nics[i].port = n.port
		if (external > 1 || n.sharesSubnet(n.nics[i])) && !n.nics[i].loopback() {
			// Before Linux 5.7 only root may bind to a device. The shared port then serves.
			if port, bindErr := t.listenOn(address, i); bindErr == nil {
				n.nics[i].port = port
			} else if !errors.Is(bindErr, unix.EPERM) {
				err = bindErr
			}
		}
	}
	return err
}

func (t *Transport) listenOn(address netip.Addr, nic int) (port int, err error) {
	first, last := t.config.FirstPort, t.config.LastPort
	for i := 0; i <= last-first; i++ {
		port := first + (t.config.Self+i)%(last-first+1) // ranks start apart
		l := &listener{t: t, nic: nic}
		if l.socket, err = newSocket(address); err != nil {
			return 0, err
		}
		if err = l.open(netip.AddrPortFrom(address, uint16(port))); err == nil {
			t.listeners = append(t.listeners, l)
			return int(l.localAddress().Port()), nil
		}
		if l.close(); !errors.Is(err, unix.EADDRINUSE) {
			return 0, err
		}
	}
	return 0, fmt.Errorf("ports %d to %d are all in use on %s; each rank needs one, or two if the host has several interfaces, and mpirun one more",
		first, last, t.config.Host)
}

func (l *listener) open(at netip.AddrPort) error {
	const backlog, deferSeconds = 1 << 16, 10
	l.tune(unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	l.tune(unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, deferSeconds) // a connection that sends nothing is never seen
	l.tune(unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	if l.nic != routed {
		if err := unix.BindToDevice(int(l.socket), l.t.network.nics[l.nic].name); err != nil {
			return err
		}
	}
	if err := unix.Bind(int(l.socket), sockaddr(at)); err != nil {
		return err
	}
	if err := unix.Listen(int(l.socket), backlog); err != nil {
		return err
	}
	return l.t.register(int(l.socket), unix.EPOLLIN, l)
}

// ready accepts a few connections, so that a flood leaves time for the job.
func (l *listener) ready(uint32, transport.LandingSink) {
	const perPoll = 16
	t := l.t
	for range perPoll {
		fd, err := descriptor.Accept(int(l.socket), unix.SOCK_NONBLOCK)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return
		case errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE):
			if !t.closeUnauthenticated(0) {
				t.config.Fail(fmt.Errorf("can't accept a connection: %w", err))
				return
			}
		case err == nil:
			t.answer(socket(fd), l.nic)
			t.closeUnauthenticated(maxUnauthenticated)
		}
	}
}

// closeUnauthenticated closes the oldest accepted connections that have sent no valid hello, down to a number.
// A peer that is caught among them dials again.
func (t *Transport) closeUnauthenticated(downTo int) (dismissed bool) {
	unauthenticated := slices.DeleteFunc(slices.Clone(t.accepted), func(c *conn) bool { return c.step != awaitingHello })
	for _, c := range unauthenticated[:max(len(unauthenticated)-downTo, 0)] {
		c.abandon(errors.New("too many strangers"))
		dismissed = true
	}
	return dismissed
}
