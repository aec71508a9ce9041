package p2p

import (
	"math/bits"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A copyMethod is a way to move a long contiguous message within a host.
type copyMethod uint8

const (
	direct    copyMethod = iota // one copy: by the kernel, or from the heap
	pipelined                   // two copies, through shared memory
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
	kind     copyKind
	champion copyMethod // won the last round
	streak   int        // of rounds won, up to longestStreak
	messages int        // in this round; negative before the first
	costs    [2]struct{ nanoseconds, bytes float64 }
}

const (
	perTrial      = 3  // messages of each method, of which the first only warms the caches
	shortestRound = 16 // messages. Each win makes the next round four times as long
	longestStreak = 3  // so the loser moves 3 messages in 1,024
)

// next returns the method for a message, and whether to record what it costs.
func (c *copyChoice) next() (method copyMethod, timed bool) {
	if method = c.champion; c.beats(method^1, 0.95) { // the other method is cheaper by more than noise
		method ^= 1
	}
	if method != c.champion && c.messages >= shortestRound {
		*c = copyChoice{kind: c.kind, champion: method}
	} else if c.messages == shortestRound<<(2*c.streak) {
		*c = copyChoice{kind: c.kind, champion: method, streak: min(c.streak+1, longestStreak)}
	}
	n := c.messages
	if c.messages++; n >= 0 && n < 2*perTrial {
		return c.champion ^ copyMethod(n/perTrial), n%perTrial > 0
	}
	return method, false
}

// record may come at any time, since many messages may be under way.
func (c *copyChoice) record(method copyMethod, took time.Duration, bytes int) {
	cost := &c.costs[method]
	if method == pipelined {
		cost.nanoseconds, cost.bytes = cost.nanoseconds+float64(took), cost.bytes+float64(bytes)
	} else if float64(took)*cost.bytes <= cost.nanoseconds*float64(bytes) { // the best, since the surcharge magnifies noise
		cost.nanoseconds, cost.bytes = float64(took), float64(bytes)
	}
}

// beats reports whether a method costs less than this share of the other. It does not until both have been timed.
func (c *copyChoice) beats(method copyMethod, share float64) bool {
	a, b := c.costs[method], c.costs[method^1]
	return b.bytes > 0 && a.nanoseconds*b.bytes < share*b.nanoseconds*a.bytes
}

// costOfGet adds a cost that falls on the sender. A get pulls freshly written lines out of its cache, and
// its next stores there must pull them back, which takes up to ten times as long. The get is timed twice,
// and what the repeat saves is taken as the time of that pulling. A cold receive buffer also makes the
// first one slower, so the surcharge has a limit.
func (r *Request) costOfGet(first, repeated time.Duration) time.Duration {
	const takingBack = 10
	most := first / 3 // the rest of the kernel's time goes on pages
	if r.flags&fromHeap != 0 {
		most = 3 * first
	}
	return first + min(takingBack*max(first-repeated-repeated/10, 0), most)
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

// A copyKind is the messages that share a copyChoice.
type copyKind struct {
	flags flag  // fromHeap and senderBusy
	class uint8 // of sizes, from 64 KiB, 256 KiB, 1 MiB, 4 MiB and 16 MiB
}

// copyChoice returns the choice for r's kind of message. It is good until the next call.
func (r *Request) copyChoice() *copyChoice {
	const largest, firstPipelined, untried = 4, 2, 8
	p, kind := r.peer, copyKind{r.flags & (fromHeap | senderBusy), uint8(min(bits.Len(uint(r.ctsEnd/(2*transport.DirectFrom)))/2, largest))}
	for i := range p.copyChoices {
		if c := &p.copyChoices[i]; c.kind == kind {
			return c
		}
	}
	// Some programs send only a few, so those go by the likely winner with no trial. Only a long
	// message makes up for the first use of the pipeline's cells.
	c := copyChoice{kind: kind, messages: -untried}
	if kind.class >= firstPipelined && kind.flags&fromHeap == 0 {
		c.champion = pipelined
	}
	p.copyChoices = append(p.copyChoices, c)
	return &p.copyChoices[len(p.copyChoices)-1]
}
