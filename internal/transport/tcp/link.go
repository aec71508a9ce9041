package tcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/rails"
)

// A link is the bundle of rails to one peer, and the means of getting them.
type link struct {
	*rails.Bundle
	transport.NoDirectCopy
	t        *Transport
	id       int
	card     *card // nil until fetched
	conns    []*conn
	attempts []*attempt

	// Of two connections for one rail, both ends keep that of the later epoch. An epoch ends
	// with each loss, so a new connection wins over one whose death only one end has seen.
	epoch uint32

	wanted, met, exited bool
	dirty, ticking      bool
	reachedAt           time.Duration // with no rail: the last sign of the peer's host
	lossReported        map[ends]bool // the rails whose loss the user was told of
	warned              bool

	forecast forecast
	held     bool // some frames wait for the rest of their burst
}

func newLink(t *Transport, id int) *link { return &link{Bundle: rails.NewBundle(id), t: t, id: id} }

func (l *link) gone() bool { return l.Departed() || l.exited }

func (l *link) SendZeroCopy(h transport.Header, data []byte) {
	l.Bundle.SendZeroCopy(h, data)
	l.t.markDirty(l)
}

// Wake sends a few bytes: any traffic starts the asynchronous progress of a peer that computes.
func (l *link) Wake() {
	l.want(0)
	l.Ping()
	l.flush()
}

func (t *Transport) markDirty(l *link) {
	if !l.dirty {
		l.dirty = true
		t.dirty = append(t.dirty, l)
	}
}

func (l *link) flush() {
	var now time.Duration
	if len(l.conns) > 1 { // the time serves only to compare rails
		now = l.t.now()
	}
	for again := true; again; {
		l.Flush(now)
		again = false
		for _, c := range l.conns {
			if c.rail.Err != nil {
				l.lose(c, c.rail.Err)
				again = true
				break
			}
			c.wantRoom(c.rail.Blocked())
			if c.rail.Written() != c.checked {
				l.t.scheduleTick(l)
			}
		}
	}
}

// adopt makes a rail of a proved connection.
func (l *link) adopt(c *conn, id uint64) {
	l.want(retryDelay) // if the peer called first, its other dials are on their way
	l.met, l.epoch = true, max(l.epoch, c.epoch)
	if a := c.attempt; a != nil {
		a.conn, a.worked, a.failures, a.timeout = nil, true, 0, firstTimeout
	}
	if slices.ContainsFunc(l.conns, func(other *conn) bool { return other.beats(c, id) }) {
		c.hangUp()
		return
	}
	for _, other := range slices.Clone(l.conns) {
		if other.ends == c.ends || other.ends.routed() {
			l.drop(other, false)
		}
	}
	if !c.ends.routed() || c.staysOnHost() {
		c.avoidPacing()
	}
	c.sent = c.meter()
	c.rail = l.Add(&c.wire, id)
	l.conns = append(l.conns, c)
	if len(l.conns) > 1 {
		for _, c := range l.conns { // what the kernel holds can't be moved to a faster rail
			c.tune(unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 256<<10)
		}
	}
	l.noteReturn(c)
	l.t.markDirty(l)
}

// beats reports whether a rail makes a new connection needless. A routed one is a last resort:
// beside a rail between known interfaces, it would most likely share that rail's cable.
func (c *conn) beats(fresh *conn, id uint64) bool {
	if c.ends == fresh.ends {
		return cmp.Or(cmp.Compare(c.epoch, fresh.epoch), cmp.Compare(c.rail.ID, id)) > 0
	}
	return fresh.ends.routed() && c.epoch >= fresh.epoch
}

func (l *link) drop(c *conn, tell bool) {
	l.conns = slices.DeleteFunc(l.conns, func(other *conn) bool { return other == c })
	l.Drop(c.rail, tell)
	c.hangUp()
}

// lose gives up a rail, and looks for it again.
func (l *link) lose(c *conn, cause error) {
	t := l.t
	if errors.Is(cause, unix.EFAULT) {
		t.config.Fail(fmt.Errorf("the buffer of a message to or from rank %d is not all valid memory", l.id))
	} else if errors.Is(cause, rails.ErrProtocol) {
		t.config.Fail(fmt.Errorf("on the connection to rank %d, %w", l.id, cause))
	}
	// A peer closes a connection when it has a better one for the rail, or is done.
	orderly := cause == io.EOF || errors.Is(cause, unix.ECONNRESET) || errors.Is(cause, unix.EPIPE)
	l.reachedAt = t.now()
	if !orderly {
		silence, _ := c.silence()
		l.reachedAt -= min(silence, t.config.PathTimeout*2/3)
		c.tune(unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, 1) // its unsent bytes need not linger
		l.noteLoss(c)
	}
	l.epoch++
	l.drop(c, !orderly && cause != rails.ErrRetired)
	if l.Departed() && len(l.conns) == 0 {
		l.reportGone(nil)
	}
	for _, a := range l.attempts {
		if a.nic == c.ends.near {
			a.worked, a.retryAt = true, t.now()+tickPeriod
		}
	}
	t.scheduleTick(l)
}
