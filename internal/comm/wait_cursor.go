package comm

import (
	"math"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A cursor chooses the request that a wait or test for any of an array completes. Requests mostly complete in order,
// so most searches end at the first that has, and in a long array each goes on from where the last one ended.
//
// Only a scan of the whole array finds the request that has been passed over longest. Chance decides when there is
// one: all arrays share the cursor, and a program that takes turns among them could fall into step with a count.
type cursor struct {
	next   int    // in a long array
	idle   int    // null or inactive requests at the start of the last short array
	scans  int    // of whole arrays
	random uint64 // the state of a linear congruential generator
}

const (
	shortArray = 16

	// A whole scan costs this many looks for each call, on average, and comes in 1 call of 16 at most.
	looksPerCall = 64
)

// below returns a random number from 0 to n-1.
func (c *cursor) below(n int) int {
	c.random = c.random*6364136223846793005 + 1442695040888963407 // Knuth's, for MMIX
	return int(c.random >> 32 * uint64(n) >> 32)
}

// find returns a complete request and its index. It returns the null one if there is none, or it has met an invalid one.
func (c *cursor) find(a Array, p *Process) (r Request, i int) {
	switch {
	case p.finalized.Load():
		return r, 0
	case c.below(max(a.length, p2p.LongArray)) < looksPerCall:
		return c.choose(a, p)
	case a.length <= shortArray:
		// A program that has not renewed the requests before the first active one can starve no other.
		before := c.idle
		r, i, seen := a.scan(p, 0, hasComplete|hasPending)
		if c.idle = i; i <= before || seen != hasComplete {
			return c.choose(a, p)
		}
		return r, i
	case a.length < p2p.LongArray:
		r, i, _ = a.scan(p, 0, hasComplete)
		return r, i
	}
	from := c.next % a.length
	if r, i, _ = a.scan(p, from, hasComplete); i == a.length {
		r, i, _ = Array{a.first, from, a.table}.scan(p, 0, hasComplete)
	}
	if r.op != nil {
		c.next = i + 1
	}
	return r, i
}

// choose is find for the complete request that has been passed over most often, and of several such the first.
func (c *cursor) choose(a Array, p *Process) (chosen Request, index int) {
	c.scans++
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
		for index = c.below(a.length); a.at(index).op != p.sent; {
			index = (index + 1) % a.length
		}
		chosen = a.at(index)
	}
	if a.length >= p2p.LongArray {
		c.next = index + 1
	}
	return chosen, index
}
