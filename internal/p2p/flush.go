package p2p

import (
	"iter"
	"maps"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
)

// These are the waits for traffic to come to an end. None can fail, since a peer's failure completes the requests on it.

// Flush waits until every send is complete, also one whose request was dropped, no peer
// is owed a frame, and no worker is left.
func (e *Engine) Flush() {
	_ = e.WaitFor(func() bool { return e.openSends == 0 && len(e.busy) == 0 && e.workers.alive == 0 }, func(s *Stall) { s.AllSends = true })
}

// Drain waits until no send or receive that pick chooses is open.
func (e *Engine) Drain(pick func(*Request) bool) {
	const mostDescribed = 32
	// A request that completes may be used again, for something else.
	over := func(r *Request) bool { return !r.isOpen() || !pick(r) }
	for {
		open := slices.DeleteFunc(slices.Collect(e.View().Requests), over)
		if len(open) == 0 {
			return
		}
		_ = e.WaitFor(func() bool {
			for len(open) > 0 && over(open[0]) {
				open = open[1:]
			}
			return len(open) == 0
		}, func(s *Stall) {
			s.Requests = append(s.Requests, open[0])
			s.Also = slices.DeleteFunc(slices.Clone(open[1:min(len(open), mostDescribed)]), over)
		})
	}
}

// FinishMatched waits until enough reports true, or else until each of the sends whose receive is
// complete is complete here too: a program may learn of the receive by another way before the last
// frame is here. It needs nothing of any peer's program. Nobody may receive in the context.
func (e *Engine) FinishMatched(sends iter.Seq[*Request], context uint64, enough func() bool) {
	finish := func() (unmatched []int) {
		e.Progress()
		for _, r := range slices.Collect(sends) {
			if r.stage == sending {
				_ = e.WaitOnLink(r.peer.id, func() bool { return r.stage != sending || enough() })
			} else if r.stage == rtsSent && r.peer != nil {
				unmatched = append(unmatched, r.peer.id)
			}
		}
		slices.Sort(unmatched)
		return slices.Compact(unmatched)
	}
	if peers := finish(); !enough() {
		e.RoundTrip(context, peers) // a CTS may be on its way
		finish()
	}
}

// RoundTrip waits until the engines of the peers, which it connects if need be, have taken in all that
// was sent to them. It sends each an RTS, in a context where nobody receives, and cancels that: a link
// keeps its order, so the answer comes after all the rest.
func (e *Engine) RoundTrip(context uint64, peers []int) {
	requests := make([]Request, len(peers))
	for i, id := range peers {
		e.Send(&requests[i], id, Envelope{Context: context, Source: int32(e.self)}, datatype.Bytes(nil), Synchronous)
	}
	for i, id := range peers {
		_ = e.WaitOnLink(id, func() bool { return requests[i].stage != queued })
		e.Cancel(&requests[i])
	}
	for i := range requests {
		e.Wait(&requests[i])
	}
}

// FlushSigned is RoundTrip to the peers below Size that have been sent a message with a signature.
func (e *Engine) FlushSigned(context uint64) {
	e.RoundTrip(context, slices.DeleteFunc(slices.Sorted(maps.Keys(e.peers.all)), func(id int) bool {
		return e.peers.all[id].signatures == 0 || id >= e.size
	}))
}
