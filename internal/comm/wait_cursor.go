package comm

import (
	"math"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A cursor chooses the request that a wait or test for any of an array completes. Only a scan of the whole array
// finds the one that has been passed over longest, so there is one now and then. But requests mostly complete in
// order, and the other searches end at the first that has. In a long array each goes on from where the last one ended.
type cursor struct {
	next   int
	hits   int    // since the whole array was last scanned
	barren uint64 // the engine's completions when a search last found nothing
	idle   int    // null or inactive requests at the start of the last short array
	spread uint32
}

const (
	shortArray   = 16
	cursorStride = 64
)

// find returns a complete request and its index, or the null one if there is none or the array is invalid.
func (c *cursor) find(a Array, p *Process) (r Request, i int) {
	switch {
	case p.finalized.Load() || c.barren == p.engine.Completions() && a.length > shortArray:
		return r, 0
	case c.hits >= max(a.length, p2p.LongArray)/cursorStride:
		return c.choose(a, p)
	case a.length <= shortArray:
		// A program that has not renewed the requests before the first active one can starve no other.
		before := c.idle
		r, i, seen := a.scan(p, 0, hasComplete|hasPending)
		if c.idle = i; i <= before || seen != hasComplete {
			return c.choose(a, p)
		}
		c.hits++
		return r, i
	}
	from := 0
	if a.length >= p2p.LongArray {
		from = c.next % a.length
	}
	if r, i, _ = a.scan(p, from, hasComplete); i == a.length {
		r, i, _ = Array{a.first, from, a.table}.scan(p, 0, hasComplete)
	}
	if r.op == nil {
		c.barren = p.engine.Completions()
	}
	c.next, c.hits = i+1, c.hits+1
	return r, i
}

// choose is find for the complete request that has been passed over most often, and of several such the first.
func (c *cursor) choose(a Array, p *Process) (chosen Request, index int) {
	c.hits = 0
	most, sawSent := -1, false
	for i := 0; i < a.length; i++ {
		r, at, seen := a.scan(p, i, hasComplete)
		if i = at; seen == invalid {
			return Request{}, 0
		} else if r.op == nil || r.op == p.sent && sawSent {
			continue
		}
		if sawSent = sawSent || r.op == p.sent; int(r.op.passes) > most {
			chosen, index, most = r, i, int(r.op.passes)
		}
		if r.op.passes < math.MaxUint16 {
			r.op.passes++
		}
	}
	if chosen.op == nil {
		return chosen, 0
	}
	if chosen.op.passes = 0; chosen.op == p.sent { // these share one count, so take any
		for index = c.anyIndex(a.length); a.at(index).op != p.sent; {
			index = (index + 1) % a.length
		}
		chosen = a.at(index)
	}
	if a.length >= p2p.LongArray {
		c.next, c.barren = index+1, 0
	}
	return chosen, index
}

// anyIndex returns a number below n. Steps of the golden ratio visit every one evenly, also for
// a caller who alternates between arrays, with whom a plain count could fall into step.
func (c *cursor) anyIndex(n int) int {
	c.spread += 0x9e3779b9
	return int(uint64(c.spread) * uint64(n) >> 32)
}
