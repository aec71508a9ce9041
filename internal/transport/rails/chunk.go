package rails

import (
	"math"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A chunk is a piece of long data. One that waits for its first sending may be a whole zero-copy send,
// which is cut up as it goes.
type chunk struct {
	header   transport.Header
	data     []byte
	zeroCopy bool   // else the data is a copy, in a buffer of ours
	number   uint64 // from its first sending on, plus one
	rail     *Rail
}

type chunkQueue struct {
	waiting      []*chunk
	waitingBytes int
	flying       []*chunk // sent and not acknowledged
	numbered     uint64
	acked        uint64
	copies       int // chunks that hold a buffer
	spare        []*chunk
}

const (
	// stripe is short enough that a slow rail does not hold up the end of a message for long.
	stripe = 128 << 10

	maxCopies = 32
	maxSpare  = 4

	// maxChunksAhead bounds how far numbers run ahead of the acknowledgement, and so what the
	// receiver has to remember.
	maxChunksAhead = 4096
)

func (q *chunkQueue) reserve(most int) *chunk {
	if q.copies == maxCopies {
		return nil
	}
	q.copies++
	c := new(chunk)
	if last := len(q.spare) - 1; last >= 0 {
		c, q.spare = q.spare[last], q.spare[:last]
	}
	length := min(most, stripe)
	*c = chunk{data: slices.Grow(c.data[:0], length)[:length]}
	return c
}

func (q *chunkQueue) push(c *chunk) {
	q.waiting = append(q.waiting, c)
	q.waitingBytes += len(c.data)
}

// next takes at most limit bytes off the queue, or a whole chunk that was sent before.
func (q *chunkQueue) next(limit int) *chunk {
	c := q.waiting[0]
	if c.number == 0 && len(c.data) > limit {
		rest := c
		c = &chunk{header: rest.header, data: rest.data[:limit], zeroCopy: true}
		rest.data = rest.data[limit:]
		rest.header.Word += uint64(limit)
	} else {
		q.waiting[0], q.waiting = nil, q.waiting[1:]
	}
	if c.number == 0 {
		q.numbered++
		c.number = q.numbered
	}
	q.waitingBytes -= len(c.data)
	q.flying = append(q.flying, c)
	return c
}

// requeue puts what a rail carried at the front of the queue.
func (q *chunkQueue) requeue(r *Rail) {
	var lost []*chunk
	q.flying = slices.DeleteFunc(q.flying, func(c *chunk) bool {
		if c.rail == r {
			lost = append(lost, c)
			q.waitingBytes += len(c.data)
		}
		return c.rail == r
	})
	q.waiting = append(lost, q.waiting...)
}

func (q *chunkQueue) acknowledge(below uint64) {
	if below > q.acked {
		q.acked = below
		q.forget(func(c *chunk) bool { return c.number <= below })
	}
}

// forget drops the chunks that have been sent and are known to have arrived.
func (q *chunkQueue) forget(arrived func(*chunk) bool) {
	done := func(c *chunk) bool {
		if !arrived(c) {
			return false
		}
		if !c.zeroCopy {
			if q.copies--; len(q.spare) < maxSpare {
				q.spare = append(q.spare, c)
			}
		}
		return true
	}
	q.flying = slices.DeleteFunc(q.flying, done)
	for i := 0; i < len(q.waiting) && q.waiting[i].number != 0; { // repeats are at the front
		if size := len(q.waiting[i].data); done(q.waiting[i]) {
			q.waitingBytes -= size
			q.waiting = slices.Delete(q.waiting, i, i+1)
		} else {
			i++
		}
	}
}

func (b *Bundle) flushChunks(now time.Duration) {
	q := &b.chunks
	for len(q.waiting) > 0 && (q.waiting[0].number != 0 || q.numbered-q.acked < maxChunksAhead) {
		r, limit := b.railForChunk(now)
		if r == nil {
			return
		}
		c := q.next(limit)
		c.rail, r.chunk = r, c
		b.write(r, record{kind: chunkRecord, position: c.number - 1, header: c.header}, c.data)
	}
}

// railForChunk returns the free rail that would deliver the next chunk first. It returns nil if
// a blocked rail would deliver all that waits sooner than that.
func (b *Bundle) railForChunk(now time.Duration) (best *Rail, limit int) {
	if len(b.rails) == 1 {
		return b.fastestFreeRail(), maxChunk
	}
	if b.fastestFreeRail() == nil {
		return nil, 0
	}
	guess := 1.0 // for a rail that is not measured yet: as good as any
	for _, r := range b.rails {
		r.sample(now)
		guess = max(guess, r.rate)
	}
	soonest, alternative := math.Inf(1), math.Inf(1)
	for _, r := range b.rails {
		rate := r.rate
		if rate == 0 {
			rate = guess
		}
		if r.free() {
			if t := float64(r.queued+min(stripe, b.chunks.waitingBytes)) / rate; t < soonest {
				best, soonest = r, t
			}
		} else if r.Err == nil {
			alternative = min(alternative, float64(r.queued+len(r.body)+b.chunks.waitingBytes)/rate)
		}
	}
	if soonest > alternative {
		return nil, 0
	}
	return best, stripe
}

// A gauge measures a rail's speed over the stretches in which it had data queued throughout.
type gauge struct {
	rate float64 // bytes a second; 0 until measured

	queued    int // at the last sample
	delivered uint64
	sampledAt time.Duration
	busyBytes uint64
	busyTime  time.Duration
	usedAt    time.Duration // when it last had anything queued or delivered
}

// sample is called before each chunk, so a queue can't empty and fill again unseen.
func (r *Rail) sample(now time.Duration) {
	const enough = 20 * time.Millisecond
	queued := r.Wire.Queued()
	delivered := r.written - min(uint64(queued), r.written)
	if queued > 0 && r.queued > 0 && delivered >= r.delivered {
		r.busyBytes += delivered - r.delivered
		r.busyTime += now - r.sampledAt
	}
	if queued > 0 || delivered-r.delivered >= stripe/2 {
		r.usedAt = now
	} else if r.rate > 0 && r.isStale(now) {
		r.rate, r.usedAt = 0, now
	}
	r.queued, r.delivered, r.sampledAt = queued, delivered, now
	if r.busyTime >= enough && r.busyBytes > 0 {
		measured := float64(r.busyBytes) / r.busyTime.Seconds()
		if r.rate == 0 {
			r.rate = measured
		}
		r.rate += (measured - r.rate) / 4
		r.busyBytes, r.busyTime = 0, 0
	}
}

// isStale lets a rail be tried again that a passing stall has made look too slow to use. The slower it
// seemed the longer it waits, so that trying one that is really so costs a few percent.
func (g *gauge) isStale(now time.Duration) bool {
	const stripesOfRest = 100
	return (now - g.usedAt).Seconds() > max(1, stripesOfRest*stripe/g.rate)
}
