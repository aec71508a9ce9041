package comm

import "github.com/highball-mpi/highball/internal/p2p"

// A cursor saves a loop of MPI_Waitany or MPI_Testany from scanning all of its array in each call. Requests
// mostly complete in order. So the search ends at the first that has, and in a long array it goes on from
// where the last one ended.
type cursor struct {
	next   int
	hits   int    // since the whole array was last looked at
	barren uint64 // the engine's completions when a search last found nothing

	nulls, drained int // for Drains; threads may race on them
}

const cursorStride = 64

// ShortArray is the length up to which an array is not worth a search by Narrow.
const ShortArray = 16

// Narrow returns the part of an array of n requests that a wait or test for any of them should be
// given: one that is complete, if it finds one, and else all. The first nulls are known to be null. It calls at
// without the lock.
func (p *Process) Narrow(n, nulls int, at func(i int) Request) (from, to int) {
	if n <= ShortArray || nulls == n || p.finalized.Load() {
		return 0, n
	}
	e, c := p.engine, &p.cursor
	e.Lock()
	// Only a whole scan finds the request that has been passed over longest, so there is one now and then.
	whole := c.hits >= max(n, p2p.LongArray)/cursorStride || c.barren == e.Completions()
	if whole {
		c.hits = 0
	}
	if from = nulls; n >= p2p.LongArray {
		from = c.next % n
	}
	e.Unlock()
	var piece [cursorStride / 4]Request
	for seen := 0; seen < n && !whole; {
		length := min(len(piece), n-from, 1+seen)
		for i := range length {
			if piece[i] = at(from + i); piece[i].op != nil && piece[i].op.process != p {
				return 0, n
			}
		}
		e.Lock()
		i := findComplete(piece[:length])
		if seen += length; i >= 0 {
			c.next, c.hits = from+i+1, c.hits+1
		} else if seen >= n {
			c.barren = e.Completions()
		}
		if e.Unlock(); i >= 0 {
			return from + i, from + i + 1
		}
		from = (from + length) % n
	}
	return 0, n
}

// Drains reports whether a wait or test for any of a short array need only be given the first request that is not null,
// which follows so many that are. It does if that is complete, and the nulls have grown since the last call: a
// program that posts no new request there can starve no other. Now and then it says no all the same, since arrays may take turns.
//
//go:norace
func (r Request) Drains(nulls int) bool {
	if r.op == nil {
		return false
	}
	c := &r.op.process.cursor
	before := c.nulls
	if c.nulls = nulls; nulls <= before || r.op.Pending() || !r.op.active {
		return false
	}
	c.drained++
	return c.drained%ShortArray != 0
}

// LeadingNulls returns the nulls for Narrow. Counting them is worth it only where there is no cursor.
func LeadingNulls[T any](array []T, isNull func(T) bool) (nulls int) {
	for len(array) < p2p.LongArray && nulls < len(array) && isNull(array[nulls]) {
		nulls++
	}
	return nulls
}

// Narrow is the method of that name, for the process that the requests belong to.
func Narrow(requests []Request) (from, to int) {
	if len(requests) <= ShortArray {
		if from = LeadingNulls(requests, Request.IsNull); from < len(requests) && requests[from].Drains(from) {
			return from, from + 1
		}
		return 0, len(requests)
	}
	for i := 0; i < len(requests); i++ {
		if op := requests[len(requests)-1-i].op; op != nil { // the last are the last to become null
			return op.process.Narrow(len(requests), LeadingNulls(requests, Request.IsNull), func(i int) Request { return requests[i] })
		}
	}
	return 0, len(requests)
}
