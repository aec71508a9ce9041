package p2p

import (
	"math/bits"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A copyMethod is a way to move a long contiguous message within a host.
type copyMethod uint8

const (
	pipelined copyMethod = iota // two copies, through shared memory
	direct                      // one copy: by the kernel, or from the heap
)

// A copyChoice picks the method for one peer's messages of about one size. Which is quicker depends on
// the processor, the size of its pages and whether the two cores share a cache, so it is measured.
//
// The measure is the time for which the two ranks copy, per byte, and not the time until a message is
// complete. That would count the wait for whatever else they do, such as the slower method in the other
// direction. Both methods share the work evenly, so the cheaper is also the quicker.
//
// Messages are counted in rounds. A round opens with a trial of both methods, and the rest of it uses the
// winner. Rounds grow while one method keeps winning, and a round in which it loses is cut short.
type copyChoice struct {
	champion copyMethod // won the last round
	streak   int        // of rounds won, up to longestStreak
	messages int        // in this round
	costs    [2]struct{ nanoseconds, bytes float64 }
}

const (
	timedPerTrial = 2  // messages of each method. The challenger has one more before, to warm the caches
	shortestRound = 16 // messages. Each win makes the next round four times as long
	longestStreak = 3  // so the loser moves 3 messages in 1,024
)

// next returns the method for a message, and whether to record what it costs.
func (c *copyChoice) next() (method copyMethod, timed bool) {
	if method = c.champion; c.beats(method^1, 0.9) { // the other method is cheaper by more than noise
		method ^= 1
	}
	if method != c.champion && c.messages >= shortestRound {
		*c = copyChoice{champion: method}
	} else if c.messages == shortestRound<<(2*c.streak) {
		*c = copyChoice{champion: method, streak: min(c.streak+1, longestStreak)}
	}
	switch c.messages++; {
	case c.messages <= 1+timedPerTrial:
		return c.champion ^ 1, c.messages > 1
	case c.messages <= 1+2*timedPerTrial:
		return c.champion, true
	}
	return method, false
}

// record may come at any time, since many messages may be under way.
func (c *copyChoice) record(method copyMethod, took time.Duration, bytes int) {
	c.costs[method].nanoseconds += float64(took)
	c.costs[method].bytes += float64(bytes)
}

// beats reports whether a method costs less than this share of the other. It does not until both have been timed.
func (c *copyChoice) beats(method copyMethod, share float64) bool {
	a, b := c.costs[method], c.costs[method^1]
	return b.bytes > 0 && a.nanoseconds*b.bytes < share*b.nanoseconds*a.bytes
}

// costOfGet adds what is not seen here. A direct copy leaves the lines of the send buffer in the receiver's
// cache, and the program pays to take them back when it next writes there. That is about as much again as the
// fetching of them, which is all of a copy from the heap, and a third of the kernel's.
func (r *Request) costOfGet(took time.Duration) time.Duration {
	if r.flags&fromHeap != 0 {
		return 2 * took
	}
	return took + took/3
}

// chooseCopy returns the method for the message that r has matched.
func (e *Engine) chooseCopy(r *Request) (method copyMethod, timed bool) {
	p, c := r.peer, r.copyChoice()
	method, timed = c.next()
	// An exchange with another method each way is slower than with either, since one rank makes two of
	// the three copies. So where the race is close, the higher rank does as the lower.
	if e.openSends > 0 && p.id < e.self && !timed && c.beats(direct, 4./3) && c.beats(pipelined, 4./3) {
		method = p.lastAsked
	}
	return method, timed
}

// copyChoices has a choice for sizes from 64 KiB, 256 KiB, 1 MiB, 4 MiB and 16 MiB.
type copyChoices struct{ ordinary, fromHeap [5]copyChoice }

func (r *Request) copyChoice() *copyChoice {
	p := r.peer
	if p.copyChoices == nil {
		p.copyChoices = new(copyChoices)
	}
	bySize := &p.copyChoices.ordinary
	if r.flags&fromHeap != 0 {
		bySize = &p.copyChoices.fromHeap
	}
	return &bySize[min(bits.Len(uint(r.ctsEnd/(2*transport.DirectFrom)))/2, len(bySize)-1)]
}
