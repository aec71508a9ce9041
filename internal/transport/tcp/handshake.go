package tcp

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport/rails"
)

// The handshake is three messages of fixed size:
//
//	dialler ── hello:  ranks, its interface, epoch, nonce, MAC ───▶
//	        ◀─ answer: ranks, its interface, epoch, nonce, MAC ────
//	        ── MAC ───────────────────────────────────────────────▶
//
// A MAC is the HMAC, under the job's secret, of all that came before it. Each side's last MAC
// covers the other's nonce, so a recording is of no use.

const (
	magic        = "highbal4"
	preambleSize = len(magic) + 4*4 + 16
	macSize      = sha256.Size
	messageSize  = preambleSize + macSize
)

type preamble struct {
	from, to, nic int
	epoch         uint32
}

func (g preamble) encode() []byte {
	b := []byte(magic)
	for _, n := range []uint32{uint32(g.from), uint32(g.to), uint32(g.nic), g.epoch} {
		b = binary.LittleEndian.AppendUint32(b, n)
	}
	nonce := make([]byte, preambleSize-len(b))
	_, _ = rand.Read(nonce) // never fails
	return append(b, nonce...)
}

func decodePreamble(b []byte) preamble {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(b[len(magic)+4*i:]) }
	return preamble{int(int32(field(0))), int(int32(field(1))), int(int32(field(2))), field(3)}
}

// A conn is a TCP connection: first in its handshake, then as a rail.
type conn struct {
	wire
	t          *Transport
	link       *link    // nil if it was accepted, until it is proved
	attempt    *attempt // nil if it was accepted
	step       step
	deadline   time.Duration
	transcript []byte // the handshake so far, both ways
	awaited    int    // the length of said at the end of this step

	ends    ends
	epoch   uint32
	rail    *rails.Rail
	writing bool // epoll reports room
	liveness
}

// ends are the interfaces that a rail joins, ours and the peer's. They identify it.
type ends struct{ near, far int }

func (e ends) routed() bool { return e == ends{routed, routed} }

type step uint8

const (
	connecting step = iota
	awaitingAnswer
	awaitingHello
	awaitingMAC
	proved
	closed
)

const acceptTimeout = 10 * time.Second

var errNotAuthentic = errors.New("what answers there is not this rank of this job")

// answer starts the handshake on an accepted connection.
func (t *Transport) answer(s socket, nic int) {
	if nic == routed {
		nic = t.network.nicOf(s.localAddress().Addr())
	}
	c := &conn{wire: wire{socket: s}, t: t, step: awaitingHello, awaited: messageSize, deadline: t.now() + acceptTimeout, ends: ends{near: nic}}
	if err := t.register(int(s), unix.EPOLLIN, c); err != nil {
		s.close()
		return
	}
	t.accepted = append(t.accepted, c)
	t.setClock()
	c.shakeHands()
}

func (c *conn) shakeHands() {
	if err := c.advance(); err != nil {
		c.abandon(err)
	}
}

func (c *conn) advance() error {
	if c.step == connecting {
		if code, _ := unix.GetsockoptInt(int(c.socket), unix.SOL_SOCKET, unix.SO_ERROR); code != 0 {
			return unix.Errno(code)
		}
		c.step, c.awaited = awaitingAnswer, 2*messageSize
		c.attempt.connected(c)
		c.prepare()
		c.wantRoom(false)
		return c.send(c.hello().encode())
	}
	heard := len(c.transcript)
	c.transcript = slices.Grow(c.transcript, c.awaited-heard)
	n, err := c.Read(c.transcript[heard:c.awaited], nil) // no further: a record may follow
	if c.transcript = c.transcript[:heard+n]; err != nil || len(c.transcript) < c.awaited {
		return err
	}
	if signed := len(c.transcript) - macSize; !hmac.Equal(c.transcript[signed:], c.sign(c.transcript[:signed])) {
		return errNotAuthentic
	}
	return c.takeMessage()
}

func (c *conn) takeMessage() error {
	hello, self := decodePreamble(c.transcript), c.t.config.Self
	dialler, known := c.t.dialler(hello)
	switch c.step {
	case awaitingHello:
		if string(c.transcript[:len(magic)]) != magic || !known || slices.ContainsFunc(c.t.accepted, c.repeats) {
			return errNotAuthentic
		}
		c.step, c.awaited = awaitingMAC, 2*messageSize+macSize
		c.ends.far, c.epoch = hello.nic, hello.epoch
		c.prepare()
		return c.send(preamble{self, hello.from, c.ends.near, c.epoch}.encode())
	case awaitingAnswer:
		c.ends.far = decodePreamble(c.transcript[messageSize:]).nic
		if err := c.send(nil); err != nil {
			return err
		}
	default:
		if !known { // a remote process whose job has just ended
			return errNotAuthentic
		}
		c.t.forgetAccepted(c)
		c.link = c.t.link(dialler)
	}
	if hello.nic == routed {
		c.ends = ends{routed, routed}
	}
	id := binary.LittleEndian.Uint64(c.transcript[preambleSize-8:])
	c.step, c.transcript = proved, nil
	c.link.adopt(c, id)
	return nil
}

// repeats reports whether c's hello is a recording of one that has been answered. Such connections
// are past closeUnauthenticated, so copies must not pile up.
func (c *conn) repeats(other *conn) bool {
	return other.step == awaitingMAC && bytes.HasPrefix(other.transcript, c.transcript)
}

// send sends a message with its MAC. A socket this fresh has room for it.
func (c *conn) send(message []byte) error {
	first := len(c.transcript)
	c.transcript = append(c.transcript, message...)
	c.transcript = append(c.transcript, c.sign(c.transcript)...)
	n, err := c.Write(c.transcript[first:], nil)
	if err == nil && first+n < len(c.transcript) {
		return unix.ENOBUFS
	}
	return err
}

func (c *conn) sign(transcript []byte) []byte {
	mac := hmac.New(sha256.New, c.secret())
	mac.Write(transcript)
	return mac.Sum(nil)
}

// prepare sets the options of a connection that may become a rail.
func (c *conn) prepare() {
	// Probes find a dead peer while we only wait for it, in two thirds of the time allowed.
	const probes = 4
	third := int(c.t.config.PathTimeout.Seconds() / 3)
	c.tune(unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	c.tune(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, min(max(third, 1), 600))
	c.tune(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, min(max(third/probes, 1), 60))
	c.tune(unix.IPPROTO_TCP, unix.TCP_KEEPCNT, min(max(third, 2), probes))
	c.tune(unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1)
}

// abandon closes a connection that has not become a rail.
func (c *conn) abandon(cause error) {
	if c.attempt != nil {
		c.attempt.failed(cause)
	} else {
		c.t.forgetAccepted(c)
	}
	c.hangUp()
}

func (c *conn) hangUp() {
	if c.step = closed; c.t.hot == c {
		c.t.hot = nil
	}
	c.t.unregister(int(c.socket))
	c.close()
}

func (t *Transport) forgetAccepted(c *conn) {
	t.accepted = slices.DeleteFunc(t.accepted, func(other *conn) bool { return other == c })
}
