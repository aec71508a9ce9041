package direct

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/netif"
)

// maxPorts keeps a card within what a launcher's store takes.
const maxPorts = 16

// Ports are where a hub takes ranks of other hosts.
type Ports []net.Listener

// OpenPorts listens on each allowed address that has a port free from first to last, or any if they are 0.
func OpenPorts(allows func(name string, address netip.Addr) bool, first, last int) (ports Ports) {
	for name, address := range ownAddresses {
		if !allows(name, address) || len(ports) == maxPorts {
			continue
		}
		for port := last; port >= first; port-- { // from the top, since the data takes its ports from the bottom
			l, err := descriptor.Listen("tcp", netip.AddrPortFrom(address, uint16(port)).String())
			if err == nil {
				ports = append(ports, l)
			}
			if !errors.Is(err, unix.EADDRINUSE) {
				break
			}
		}
	}
	return ports
}

// Card returns what ranks need to dial the ports. It is one word, and holds no secret.
func (ports Ports) Card() string {
	card := "tcp"
	for _, l := range ports {
		card += "," + l.Addr().String()
	}
	return card
}

// Close closes them all.
func (ports Ports) Close() {
	for _, l := range ports {
		_ = l.Close()
	}
}

func ownAddresses(yield func(name string, address netip.Addr) bool) {
	all, _ := netif.List() // the transport has needed them already
	for _, a := range all {
		if a.Up && !yield(a.Device, a.Addr()) {
			return
		}
	}
}

// targets leaves out the addresses that this host has too, as on docker0, unless there are no others.
func targets(card string) (all []netip.AddrPort) {
	for field := range strings.SplitSeq(card, ",") {
		if port, err := netip.ParseAddrPort(field); err == nil {
			all = append(all, port)
		}
	}
	away := slices.Clone(all)
	for _, own := range ownAddresses {
		away = slices.DeleteFunc(away, func(port netip.AddrPort) bool { return port.Addr() == own })
	}
	if len(away) > 0 {
		return away
	}
	return all
}

// dialCard tries each port a little after the one before, and returns the first that proves the secret.
func dialCard(ctx context.Context, card string, secret []byte) (net.Conn, error) {
	const stagger = 100 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ports, results := targets(card), make(chan net.Conn)
	for i, port := range ports {
		timer := time.AfterFunc(time.Duration(i)*stagger, func() {
			conn := dialPort(ctx, port, secret)
			select {
			case results <- conn:
			case <-ctx.Done():
				if conn != nil {
					_ = conn.Close()
				}
			}
		})
		defer timer.Stop()
	}
	for range ports {
		select {
		case conn := <-results:
			if conn != nil {
				return conn, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errors.New("no port of rank 0 answers")
}

// dialPort returns a connection that breaks within seconds of its rail, or nil.
func dialPort(ctx context.Context, port netip.AddrPort, secret []byte) net.Conn {
	const silenceMillis = 3000
	dialer := net.Dialer{Timeout: handshakePatience, Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, silenceMillis)
		})
	}, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: time.Second}}
	conn, err := descriptor.Dial(ctx, &dialer, "tcp", port.String())
	if err != nil {
		return nil
	}
	if prove(conn, secret, asRank, asHub) != nil {
		_ = conn.Close()
		return nil
	}
	return conn
}
