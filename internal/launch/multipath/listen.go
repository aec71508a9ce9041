package multipath

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/highball-mpi/highball/internal/netif"
)

const (
	handshakeTimeout = 5 * time.Second
	maxHandshakes    = 32 // on one port; the oldest gives way, so that a flood can't keep the peer out
)

// Listeners are the ports on which one connection takes direct paths.
type Listeners []*net.TCPListener

// Listen opens a port from first to last, or any if first is 0, on each address that has one free.
func Listen(own []netif.Address, first, last int) (listeners Listeners) {
	for _, a := range own {
		var config net.ListenConfig
		if len(devicesFor(a.Addr(), own)) > 1 {
			config.Control = bindTo(a.Device)
		}
		// From the top, since ranks take theirs from the bottom.
		for port := max(first, last); port >= first; port-- {
			if first == 0 {
				port = 0
			}
			l, err := config.Listen(context.Background(), "tcp", netip.AddrPortFrom(a.Addr(), uint16(port)).String())
			if err == nil {
				listeners = append(listeners, l.(*net.TCPListener))
			}
			if !errors.Is(err, syscall.EADDRINUSE) {
				break
			}
		}
	}
	return listeners
}

// Ports returns what the peer must dial.
func (ls Listeners) Ports() (ports []netip.AddrPort) {
	for _, l := range ls {
		ports = append(ports, l.Addr().(*net.TCPAddr).AddrPort())
	}
	return ports
}

// Accept takes direct paths from whoever proves the secret, until the connection ends.
func (c *Conn) Accept(listeners Listeners, secret Secret) error {
	config, err := secret.config()
	if err != nil {
		return err
	}
	for _, l := range listeners {
		context.AfterFunc(c.ctx, func() { _ = l.Close() })
		go c.serve(l, config)
	}
	return nil
}

func (c *Conn) serve(l net.Listener, config *tls.Config) {
	var handshakes [maxHandshakes]context.CancelFunc
	for i := 0; c.ctx.Err() == nil; i = (i + 1) % maxHandshakes {
		raw, err := l.Accept()
		if err != nil { // closed, or out of descriptors for now
			time.Sleep(c.beat)
			continue
		}
		if handshakes[i] != nil {
			handshakes[i]()
		}
		ctx, cancel := context.WithTimeout(c.ctx, handshakeTimeout)
		handshakes[i] = cancel
		go func() {
			defer cancel()
			conn := tls.Server(raw, config)
			if conn.HandshakeContext(ctx) != nil {
				_ = raw.Close()
				return
			}
			c.attach(directPath(l.Addr().String(), conn))
		}()
	}
}

// directPath closes the socket under TLS, whose own farewell would wait on a path that is dead.
func directPath(name string, conn *tls.Conn) *path {
	return &path{name: name, r: conn, w: abrupt{conn}, direct: true}
}

type abrupt struct{ *tls.Conn }

func (a abrupt) Close() error { return a.NetConn().Close() }
