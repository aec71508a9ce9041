package p2p

import (
	"fmt"
	"maps"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
)

// A Signature says what a message is for. It plays no part in matching, but a receive that has one
// takes nothing from a message with another, and fails with [SignatureMismatch]. Zero is no signature.
// The C front writes none, so a signature means something only in a context whose senders all give one.
type Signature uint32

// SignatureMismatch is the error of a receive that has matched a message with this signature.
type SignatureMismatch struct{ Signature Signature }

func (m SignatureMismatch) Error() string {
	return fmt.Sprintf("the message has the signature %#x", m.Signature)
}

// Unreceived yields the oldest unreceived message with each envelope, in no order.
func (e *Engine) Unreceived(yield func(Envelope, Signature) bool) {
	for i := range e.unexpected.exact.slots {
		if m := e.unexpected.exact.slots[i].queue.first(); m != nil && !yield(m.env, m.signature) {
			return
		}
	}
}

// UnreceivedCost says how many steps Unreceived would take to find anything.
func (e *Engine) UnreceivedCost() int {
	if e.unexpected.exact.used == 0 {
		return 0
	}
	return len(e.unexpected.exact.slots)
}

// Fence waits until every message with a signature that this engine has sent has reached the engine of
// its receiver. It follows them with an offer, in a context where nobody receives, and recalls
// that: a link keeps its order, so the answer comes only after they have all been taken in.
func (e *Engine) Fence(context uint64) {
	e.Reach(context, slices.DeleteFunc(slices.Sorted(maps.Keys(e.peers.all)), func(id int) bool {
		return e.peers.all[id].signatures == 0 || e.IsRemote(id)
	}))
}

// Reach is Fence for the given peers, which it connects if need be.
func (e *Engine) Reach(context uint64, peers []int) {
	var probes []*Request
	for _, id := range peers {
		r := new(Request)
		e.Send(r, id, Envelope{Context: context, Source: int32(e.self)}, datatype.Bytes(nil), Synchronous)
		probes = append(probes, r)
	}
	for _, r := range probes {
		e.waitOnLink(r.peer, func() bool { return r.stage != queued })
		e.Cancel(r)
	}
	for _, r := range probes {
		e.Wait(r)
	}
}
