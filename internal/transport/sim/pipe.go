package sim

import (
	"errors"
	"time"
)

// A wire is one end of a simulated connection. Its buffer holds what it has written and the
// other end has not read.
type wire struct {
	owner *bundle
	other *wire
	rail  int
	id    uint64

	buffer   []byte
	room     int
	arrived  int // so much of the buffer has reached the other end
	perKB    time.Duration
	idleAt   time.Duration // when the last byte will have left
	lastAt   time.Duration // and arrived
	lifetime int           // the bytes that will yet get through, or -1 for all
	refused  bool          // the owner waits for room
	err      error
}

var errCut = errors.New("the wire was cut")

// some returns n, or now and then less.
func (w *World) some(n int) int {
	if n > 1 && w.random.IntN(4) == 0 {
		return 1 + w.random.IntN(n)
	}
	return n
}

func (c *wire) Queued() int { return len(c.buffer) - c.arrived }

func (c *wire) Write(a, b []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	w := c.owner.process.world
	n := w.some(min(len(a)+len(b), c.room-len(c.buffer)))
	fromA := min(n, len(a))
	c.buffer = append(append(c.buffer, a[:fromA]...), b[:n-fromA]...)
	if c.refused = len(c.buffer) == c.room; !c.refused && n < len(a)+len(b) {
		c.owner.notify()
	}
	if n > 0 {
		c.idleAt = max(c.idleAt, w.now) + time.Duration(n)*c.perKB/1000
		c.lastAt = max(c.lastAt, c.idleAt+w.delay())
		w.after(c.lastAt-w.now, func() { c.arrive(n) })
	}
	return n, nil
}

// arrive lets bytes through, up to the cut. Only the end whose bytes are lost notices by itself.
func (c *wire) arrive(n int) {
	w := c.owner.process.world
	if c.lifetime >= 0 {
		if n > c.lifetime {
			n = c.lifetime
			w.after(w.aWhile(), func() {
				c.err = errCut
				c.owner.notify()
			})
			if w.random.IntN(2) == 0 {
				c.other.lifetime = 0
			}
		}
		c.lifetime -= n
	}
	if n > 0 {
		c.arrived += n
		c.other.owner.notify()
	}
}

func (c *wire) Read(a, b []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	w, from := c.owner.process.world, c.other
	data := from.buffer[:w.some(from.arrived)]
	n := copy(a, data)
	n += copy(b, data[n:])
	from.buffer, from.arrived = from.buffer[n:], from.arrived-n
	if n > 0 && from.refused {
		from.refused = false
		w.after(w.delay(), from.owner.notify)
	}
	return n, nil
}

// close tells the other end nothing. What that end writes from now on is lost.
func (c *wire) close() { c.err, c.other.lifetime = errCut, 0 }

// aWhile draws the time that it takes to notice a cut, or to mend it.
func (w *World) aWhile() time.Duration { return time.Microsecond << w.random.IntN(14) }
