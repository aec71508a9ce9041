package tcp

import (
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// A write costs microseconds, so the frames of a burst are held for one: until the burst seems over, the next
// poll, a full record, or the cork's alarm.
const (
	corkBytes = 60 << 10

	// Setting a timer can cost as much as a write. So while bursts follow each other the alarm is
	// never cleared, and is only put off when half its time is up.
	corkTime = 400 * time.Microsecond
)

// A forecast expects each burst on a link to be as long as the one before, since programs repeat
// themselves. All but its last frame can then be held, and nothing waits for a poll.
type forecast struct {
	netmod.Burst
	length int // of the last burst that was more than a frame
	trust  int // bursts in a row that have had it. Negative after frames were held too long
}

const (
	trustForFirst = 2 // a first frame is the most likely to be alone
	distrust      = -1024
)

// add counts a frame, and reports whether to hold it. The arguments are those of Burst.Add.
func (f *forecast) add(polls uint64, holding bool, now func() time.Duration) (hold bool) {
	before := f.Frames()
	hold = f.Add(polls, holding, now)
	frames := f.Frames()
	if frames == 1 {
		if f.trust++; before != f.length {
			f.trust = min(f.trust, 0)
		}
		if before > 1 {
			f.length = before
		}
	}
	if frames > f.length || f.trust < 0 {
		return hold
	}
	return frames < f.length && (frames > 1 || f.trust >= trustForFirst)
}

// A cork is the alarm for held frames whose program has stopped calling.
type cork struct {
	alarm
	ringsAt  time.Duration
	frequent bool // frames were held again within half its time
	lastHeld time.Duration
	holding  atomic.Bool // for the watcher
	rang     atomic.Bool // while frames were held
}

// hold sees that the alarm rings within corkTime.
func (c *cork) hold(now time.Duration) {
	c.rang.Store(false)
	c.holding.Store(true)
	c.frequent, c.lastHeld = now-c.lastHeld < corkTime/2, now
	if !c.set || now > c.ringsAt-corkTime/2 {
		c.ringIn(corkTime)
		c.ringsAt = now + corkTime
	}
}

// release follows the writing of all that was held.
func (c *cork) release() {
	if c.holding.Store(false); !c.frequent {
		c.ringIn(0)
	}
}

// due is for the watcher, when the alarm has rung. It reports whether any frame is held.
func (c *cork) due() bool {
	c.fd.Drain()
	holding := c.holding.Load()
	c.rang.Store(holding)
	return holding
}

// Commit writes the frame, or holds it.
func (l *link) Commit() {
	l.Bundle.Commit()
	l.want(0)
	t := l.t
	t.vainPolls, t.expectsHot = 0, t.hot != nil && t.hot.link == l
	if !l.forecast.add(t.polls.Load(), l.held, t.now) || l.Unsent() >= corkBytes {
		l.flush()
		l.forecast.Mark(t.now)
		t.unhold(l)
	} else if !l.held {
		l.held = true
		if t.markDirty(l); t.held == 0 {
			t.cork.hold(t.now())
		}
		t.held++
	}
}

// unhold follows a flush of the link.
func (t *Transport) unhold(l *link) {
	if !l.held {
		return
	}
	if l.held = false; t.cork.rang.Load() && l.forecast.Frames() < l.forecast.length {
		l.forecast.trust = distrust
	}
	if t.held--; t.held == 0 {
		t.cork.release()
	}
}
