package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// Nothing matches in a context that has been revoked. Its unmatched requests are cancelled, and fail;
// its messages are dropped, also those that come later. A rendezvous that has matched runs to its end,
// since the peer may be copying to or from its buffer.

// RevokedTogether is how many neighbouring contexts, from a multiple of it, share their fate.
const RevokedTogether = 8

type revocations struct {
	revoked   map[uint64]bool // by context / RevokedTogether; kept for good, as a message may come at any time
	onRevoked func(context uint64)
}

// ErrRevoked returns the error of whatever a revocation has ended.
func ErrRevoked() error { return mpierr.New(mpierr.Revoked, "the communicator has been revoked") }

// OnRevoked has f told of each revocation, once. It runs as a frame is taken in, so it must not send.
func (e *Engine) OnRevoked(f func(context uint64)) { e.onRevoked = f }

// Revoked reports whether a context has been revoked here.
func (e *Engine) Revoked(context uint64) bool {
	return e.revoked != nil && e.revoked[context/RevokedTogether]
}

// Revoke revokes a context here, and owes each of the peers a frame that says so. It neither sends nor waits.
func (e *Engine) Revoke(context uint64, peers ...int) {
	for _, id := range peers {
		if id != e.self && e.Failure(id) == nil {
			e.owe(&Request{stage: compound, peer: e.peer(id), env: Envelope{Context: context}}, owesRevocation)
		}
	}
	if e.Revoked(context) {
		return
	}
	if e.revoked == nil {
		e.revoked = map[uint64]bool{}
	}
	e.revoked[context/RevokedTogether], e.changed = true, true
	for _, r := range slices.AppendSeq(slices.Collect(e.View().Requests), e.failures.orphans.all) {
		if e.Revoked(r.env.Context) {
			e.cancel(r)
		}
	}
	for _, m := range slices.Collect(e.unexpected.all) {
		if e.Revoked(m.env.Context) {
			e.discard(m)
		}
	}
	if e.onRevoked != nil {
		e.onRevoked(context)
	}
}

func revokedStatus() Status { return Status{Source: AnySource, Tag: AnyTag, Err: ErrRevoked()} }

// discard drops an unexpected message. One whose send is open stays for its sender to cancel, but no data is fetched.
func (e *Engine) discard(m *Message) {
	if m.hasOpenSend() {
		if m.bufferNode.next != nil {
			e.budget.bufferable.remove(&m.bufferNode)
		}
		return
	}
	e.unfile(m)
	if nowhere := (&Request{buf: datatype.Bytes(nil)}); m.form == buffering {
		m.partner = nowhere
	} else {
		e.consume(m, nowhere)
	}
}
