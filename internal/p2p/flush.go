package p2p

import (
	"iter"
	"slices"
)

// sendsIn returns the open sends in the contexts that chosen picks out.
func (e *Engine) sendsIn(chosen func(context uint64) bool) (sends []*Request) {
	if e.openSends == 0 {
		return nil
	}
	for r := range e.openRequests {
		if r.isOpenSend() && chosen(r.env.Context) {
			sends = append(sends, r)
		}
	}
	return sends
}

func (r *Request) isOpenSend() bool {
	return r.stage == queued || r.stage == rtsSent || r.stage == sending
}

// SendContexts yields the context of each open send.
func (e *Engine) SendContexts(yield func(context uint64) bool) {
	for _, r := range e.sendsIn(func(uint64) bool { return true }) {
		if !yield(r.env.Context) {
			return
		}
	}
}

// FlushSome is Flush for the sends in the contexts that chosen picks out.
func (e *Engine) FlushSome(chosen func(context uint64) bool) {
	// A request that completes may be used again, for a send of somebody else's.
	open := func(r *Request) bool { return r.isOpenSend() && chosen(r.env.Context) }
	for sends := e.sendsIn(chosen); sends != nil; sends = e.sendsIn(chosen) {
		e.WaitFor(func() bool {
			for len(sends) > 0 && !open(sends[0]) {
				sends = sends[1:]
			}
			return len(sends) == 0
		}, func(s *Stall) {
			s.Requests = append(s.Requests, sends[0])
			s.Also = slices.DeleteFunc(slices.Clone(sends[1:min(len(sends), mostListed)]), func(r *Request) bool { return !open(r) })
		})
	}
}

// Settle waits until enough reports true, or else until every one of the sends whose receive is
// complete is complete here too. News of a receive can come by other ways sooner than its last frame
// does. The wait needs nothing of any peer's program. Nobody may receive in the context.
func (e *Engine) Settle(sends iter.Seq[*Request], context uint64, enough func() bool) {
	finishMatched := func() (unmatched []int) {
		e.Progress()
		for _, r := range slices.Collect(sends) {
			if r.stage == sending {
				e.waitOnLink(r.peer, func() bool { return r.stage != sending || enough() })
			} else if r.stage == rtsSent && r.peer != nil {
				unmatched = append(unmatched, r.peer.id)
			}
		}
		slices.Sort(unmatched)
		return slices.Compact(unmatched)
	}
	if peers := finishMatched(); !enough() {
		e.Reach(context, peers) // word of a match may be on its way
		finishMatched()
	}
}
