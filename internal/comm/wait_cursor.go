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
	nextInShort, nextInLong int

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

func (c *cursor) wholeScanIsDue(a Array) bool {
	return c.below(max(a.length, p2p.LongArray)) < looksPerCall
}

// find returns a complete request and its index, if it finds one that it is fair to take with no whole scan.
func (c *cursor) find(a Array, p *Process) (r Request, i int) {
	switch {
	case a.length <= shortArray:
		// A program that empties its array from the front passes no request over twice.
		if r, i, seen := a.scan(p, 0, hasComplete|hasPending); seen == hasComplete && i >= c.nextInShort {
			return r, i
		}
		return Request{}, 0
	case a.length < p2p.LongArray:
		r, i, _ = a.scan(p, 0, hasComplete)
		return r, i
	}
	from := c.nextInLong % a.length
	if r, i, _ = a.scan(p, from, hasComplete); i == a.length {
		r, i, _ = a.front(from).scan(p, 0, hasComplete)
	}
	return r, i
}

// pass moves the cursor beyond the request that a call is about to complete.
func (c *cursor) pass(a Array, p *Process, index int) {
	switch {
	case a.length >= p2p.LongArray:
		c.nextInLong = index + 1
	case a.length > shortArray:
	case index < a.length-1 || a.front(index).survey(p) != 0:
		c.nextInShort = index + 1
	default: // the array has been emptied
		c.nextInShort = 0
	}
}

// choose returns the complete request that has been passed over most often, and of several such the first. If there
// is none, or the array is invalid, it returns the null one and the array's survey.
func (c *cursor) choose(a Array, p *Process) (chosen Request, index int, s survey) {
	c.scans++
	most, sawSent := -1, false
	for i := 0; i < a.length; i++ {
		var r Request
		if r, i, s = a.scan(p, i, hasComplete); s == invalid || p.finalized.Load() {
			return Request{}, 0, invalid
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
		return chosen, 0, s
	}
	if chosen.op.passes = 0; chosen.op == p.sent { // these share one count, so take any
		for index = c.below(a.length); a.at(index).op != p.sent; {
			index = (index + 1) % a.length
		}
		chosen = a.at(index)
	}
	return chosen, index, hasComplete
}
