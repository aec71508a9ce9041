package comm

import "github.com/highball-mpi/highball/internal/p2p"

// A cursor saves a loop of MPI_Waitany or MPI_Testany on a long array from scanning all of it in each call.
// Requests mostly complete in order, so the search goes on from where the last one ended.
type cursor struct {
	next   int
	hits   int    // since the whole array was last looked at
	barren uint64 // the engine's completions when a search last found nothing
}

const cursorStride = 64

// Narrow returns the part of an array of n requests that a wait or test for any of them should be
// given: one that is complete, if the array is long and has one, and else all. It calls at without the lock.
func (p *Process) Narrow(n int, at func(i int) Request) (from, to int) {
	if n < p2p.LongArray || p.finalized.Load() {
		return 0, n
	}
	e, c := p.engine, &p.cursor
	e.Lock()
	// Only a whole scan finds the request that has been passed over longest, so there is one now and then.
	whole := c.hits >= n/cursorStride || c.barren == e.Completions()
	if from = c.next % n; whole {
		c.hits = 0
	}
	e.Unlock()
	var piece [cursorStride]Request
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

// Narrow is the method of that name, for the process that the requests belong to.
func Narrow(requests []Request) (from, to int) {
	for i := 0; len(requests) >= p2p.LongArray && i < len(requests); i++ {
		if op := requests[len(requests)-1-i].op; op != nil { // the last are the last to become null
			return op.process.Narrow(len(requests), func(i int) Request { return requests[i] })
		}
	}
	return 0, len(requests)
}
