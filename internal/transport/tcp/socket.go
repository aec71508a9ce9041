package tcp

import (
	"net/netip"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// A socket is a non-blocking TCP socket.
type socket int

func newSocket(address netip.Addr) (socket, error) {
	family := unix.AF_INET6
	if address.Is4() {
		family = unix.AF_INET
	}
	fd, err := descriptor.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK)
	return socket(fd), err
}

func sockaddr(a netip.AddrPort) unix.Sockaddr {
	if a.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: a.Addr().As4(), Port: int(a.Port())}
	}
	return &unix.SockaddrInet6{Addr: a.Addr().As16(), Port: int(a.Port())}
}

func (s socket) localAddress() netip.AddrPort { return addressOf(unix.Getsockname(int(s))) }

// staysOnHost relies on Linux, which gives a connection to an address of its own the same for a source.
func (s socket) staysOnHost() bool {
	return s.localAddress().Addr() == addressOf(unix.Getpeername(int(s))).Addr()
}

func addressOf(name unix.Sockaddr, _ error) netip.AddrPort {
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port))
	}
	return netip.AddrPort{}
}

// tune sets an option that only speed, or the speed of noticing a failure, depends on.
func (s socket) tune(level, option, value int) { _ = unix.SetsockoptInt(int(s), level, option, value) }

// avoidPacing replaces BBR, which is made for long flows over long paths. It paces each burst by what it
// has seen of earlier ones, and every ten seconds all but stops for 200 ms. Reno is the one that every user may
// choose, and a subnet's paths are short enough for it. Any other choice of the site's is left alone.
func (s socket) avoidPacing() {
	if name, _ := unix.GetsockoptString(int(s), unix.IPPROTO_TCP, unix.TCP_CONGESTION); strings.HasPrefix(name, "bbr") {
		_ = unix.SetsockoptString(int(s), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}

func (s socket) close() { _ = unix.Close(int(s)) }

func (s socket) Queued() int {
	var n int32
	_, _, _ = unix.RawSyscall(unix.SYS_IOCTL, uintptr(s), unix.SIOCOUTQ, uintptr(unsafe.Pointer(&n)))
	return int(n)
}

// silence returns how long ago the other host last acknowledged anything, and whether it has
// left a retransmission or a probe unanswered since. Its kernel answers those even for a process
// that is stopped and whose buffer is full.
func (s socket) silence() (since time.Duration, unanswered bool) {
	info, err := unix.GetsockoptTCPInfo(int(s), unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return 0, false
	}
	return time.Duration(info.Last_ack_recv) * time.Millisecond, info.Retransmits > 0 || info.Probes > 1
}

// An alarm is a timerfd.
type alarm struct {
	fd  netmod.Event
	set bool
}

func newTimerFD() (netmod.Event, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	return netmod.Event(fd), err
}

// ringIn sets the alarm; for 0, it clears it.
func (a *alarm) ringIn(d time.Duration) {
	a.set = d > 0
	_ = unix.TimerfdSettime(int(a.fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
}
