package multipath

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/highball-mpi/highball/internal/netif"
)

// A route that keeps failing is tried ever more rarely, unless no other works.
const minRedialBeats, maxRedialBeats = 2, 64

var errReplaced = errors.New("replaced")

// Dial keeps a direct path open to each of the peer's ports, by each of own that shares its subnet.
func (c *Conn) Dial(ports []netip.AddrPort, own []netif.Address, secret Secret) error {
	config, err := secret.config()
	if err != nil {
		return err
	}
	for _, port := range ports {
		for _, device := range devicesFor(port.Addr(), own) {
			go c.maintain(port, device, config)
		}
	}
	return nil
}

// maintain replaces a silent path rather than wait for TCP, whose retries grow minutes apart.
// The old one stays until then, in case it is the first to come back.
func (c *Conn) maintain(port netip.AddrPort, device string, config *tls.Config) {
	name, dialer := port.String(), tls.Dialer{NetDialer: new(net.Dialer), Config: config}
	if device != "" {
		name, dialer.NetDialer.Control = name+" by "+device, bindTo(device)
	}
	c.setLastError(name, "no answer")
	var current *path
	for pause := minRedialBeats; ; {
		ctx, cancel := context.WithTimeout(c.ctx, handshakeTimeout)
		conn, err := dialer.DialContext(ctx, "tcp", port.String())
		cancel()
		if err == nil {
			old := current
			current, pause = directPath(name, conn.(*tls.Conn)), minRedialBeats
			if c.attach(current); old != nil {
				c.drop(old, errReplaced)
			}
		} else if pause = min(2*pause, maxRedialBeats); errors.Is(err, context.DeadlineExceeded) {
			c.setLastError(name, "no answer")
		} else {
			c.setLastError(name, describe(err))
		}
		if !c.awaitNeed(current, pause) {
			return
		}
	}
}

func (c *Conn) setLastError(name, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastErrors[name] = text
}

// awaitNeed waits until a route should be dialled again, and returns false if the connection ends first.
func (c *Conn) awaitNeed(current *path, pause int) bool {
	for waited := 1; ; waited++ {
		select {
		case <-c.ctx.Done():
			return false
		case <-time.After(c.beat):
		}
		c.mu.Lock()
		works := current != nil && !current.closed && c.healthy(current)
		urgent := c.active == nil || !c.healthy(c.active)
		c.mu.Unlock()
		if !works && (urgent || waited >= pause) {
			return true
		}
	}
}
