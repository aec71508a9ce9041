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
//	dialler ── hello:  ranks, its interface, epoch, nonce, seal ──▶
//	        ◀─ answer: ranks, its interface, epoch, nonce, seal ───
//	        ── seal ──────────────────────────────────────────────▶
//
// A seal is an HMAC, under the job's secret, of all that came before it. Each side's last seal
// covers the other's nonce, so a recording is of no use.

const (
	magic        = "highbal1"
	greetingSize = len(magic) + 4*4 + 16
	sealSize     = sha256.Size
	messageSize  = greetingSize + sealSize
)

type greeting struct {
	from, to, nic int
	epoch         uint32
}

func (g greeting) encode() []byte {
	b := []byte(magic)
	for _, n := range []uint32{uint32(g.from), uint32(g.to), uint32(g.nic), g.epoch} {
		b = binary.LittleEndian.AppendUint32(b, n)
	}
	nonce := make([]byte, greetingSize-len(b))
	_, _ = rand.Read(nonce) // never fails
	return append(b, nonce...)
}

func decodeGreeting(b []byte) greeting {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(b[len(magic)+4*i:]) }
	return greeting{int(int32(field(0))), int(int32(field(1))), int(int32(field(2))), field(3)}
}

// A conn is a TCP connection: first in its handshake, then as a rail.
type conn struct {
	wire
	t        *Transport
	link     *link    // nil for a caller, until it is proved
	attempt  *attempt // nil for a caller
	step     step
	deadline time.Duration
	said     []byte // the handshake so far, both ways
	awaited  int    // the length of said at the end of this step

	ends    ends
	epoch   uint32
	rail    *rails.Rail
	writing bool // epoll reports room
	vigil
}

// ends are the interfaces that a rail joins, ours and the peer's. They identify it.
type ends struct{ near, far int }

func (e ends) routed() bool { return e == ends{routed, routed} }

type step uint8

const (
	connecting step = iota
	awaitingAnswer
	awaitingHello
	awaitingSeal
	proved
	closed
)

const callerPatience = 10 * time.Second

var errImpostor = errors.New("what answers there is not this rank of this job")

// answer starts the handshake on an accepted connection.
func (t *Transport) answer(s socket, nic int) {
	if nic == routed {
		nic = t.network.nicOf(s.localAddress().Addr())
	}
	c := &conn{wire: wire{socket: s}, t: t, step: awaitingHello, awaited: messageSize, deadline: t.now() + callerPatience, ends: ends{near: nic}}
	if err := t.register(int(s), unix.EPOLLIN, c); err != nil {
		s.close()
		return
	}
	t.callers = append(t.callers, c)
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
		return c.say(c.hello().encode())
	}
	heard := len(c.said)
	c.said = slices.Grow(c.said, c.awaited-heard)
	n, err := c.Read(c.said[heard:c.awaited], nil) // no further: a record may follow
	if c.said = c.said[:heard+n]; err != nil || len(c.said) < c.awaited {
		return err
	}
	if sealed := len(c.said) - sealSize; !hmac.Equal(c.said[sealed:], c.seal(c.said[:sealed])) {
		return errImpostor
	}
	return c.takeMessage()
}

func (c *conn) takeMessage() error {
	hello, self := decodeGreeting(c.said), c.t.config.Self
	caller, known := c.t.caller(hello)
	switch c.step {
	case awaitingHello:
		if string(c.said[:len(magic)]) != magic || !known || slices.ContainsFunc(c.t.callers, c.repeats) {
			return errImpostor
		}
		c.step, c.awaited = awaitingSeal, 2*messageSize+sealSize
		c.ends.far, c.epoch = hello.nic, hello.epoch
		c.prepare()
		return c.say(greeting{self, hello.from, c.ends.near, c.epoch}.encode())
	case awaitingAnswer:
		c.ends.far = decodeGreeting(c.said[messageSize:]).nic
		if err := c.say(nil); err != nil {
			return err
		}
	default:
		if !known { // a guest whose job has just ended
			return errImpostor
		}
		c.t.forgetCaller(c)
		c.link = c.t.link(caller)
	}
	if hello.nic == routed {
		c.ends = ends{routed, routed}
	}
	id := binary.LittleEndian.Uint64(c.said[greetingSize-8:])
	c.step, c.said = proved, nil
	c.link.adopt(c, id)
	return nil
}

// repeats reports whether c's hello is a recording of one that has been answered. Such callers
// are not dismissed as strangers, so copies must not pile up.
func (c *conn) repeats(other *conn) bool {
	return other.step == awaitingSeal && bytes.HasPrefix(other.said, c.said)
}

// say sends a message with its seal. A socket this fresh has room for it.
func (c *conn) say(message []byte) error {
	first := len(c.said)
	c.said = append(c.said, message...)
	c.said = append(c.said, c.seal(c.said)...)
	n, err := c.Write(c.said[first:], nil)
	if err == nil && first+n < len(c.said) {
		return unix.ENOBUFS
	}
	return err
}

func (c *conn) seal(said []byte) []byte {
	mac := hmac.New(sha256.New, c.secret())
	mac.Write(said)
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
		c.t.forgetCaller(c)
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

func (t *Transport) forgetCaller(c *conn) {
	t.callers = slices.DeleteFunc(t.callers, func(other *conn) bool { return other == c })
}
