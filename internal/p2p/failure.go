package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// A peer may fail, or end, while this process goes on. Whatever needs that peer then gives an error,
// and all else is left alone:
//
//   - A request that has matched completes with the error.
//   - So does one that has not, unless the program can cancel it. Then it is an orphan: it stays
//     pending, and fails only when it is waited for. A master may keep a receive posted in case its
//     worker has news, test it now and then, and cancel it at the end.
//   - Every other wait describes itself in a Stall, and fails if no way to end it is left.
//
// Messages from the peer can still be received, if their data is here.
type failures struct {
	causes  []error // by peer; nil for one that has not failed
	count   int     // calls of Fail
	orphans list[Request]
}

func (f *failures) of(peer int) error {
	if uint(peer) < uint(len(f.causes)) {
		return f.causes[peer]
	}
	return nil
}

// ofWait returns nil if some way to end a wait needs no failed peer, or if the wait names none.
func (f *failures) ofWait(describe func(*Stall)) (cause error) {
	var s Stall
	describe(&s)
	for _, r := range s.Requests {
		if cause = r.Status.Err; r.stage != orphaned {
			return nil
		}
	}
	for _, probe := range s.Probes {
		if cause = f.of(probe.Peer); cause == nil {
			return nil
		}
	}
	if s.Needs == nil {
		return cause
	}
	for _, need := range s.Needs() {
		if cause := f.of(need.Peer); cause != nil {
			return cause
		}
	}
	return nil
}

// Failure returns the error that Fail was given for a peer, or nil.
func (e *Engine) Failure(peer int) error { return e.failures.of(peer) }

// Fail gives up count peers, with ids from first. Whatever needs one of them fails with cause, now or
// when it is started. closeLinks may deliver what they have sent, and must close any link to them that
// does zero-copy sends or receives. Frames that still come on another are dropped.
func (e *Engine) Fail(first, count int, cause error, closeLinks func(transport.Sink)) {
	closeLinks((*inbox)(e))
	f := &e.failures
	f.causes = append(f.causes, make([]error, max(first+count-len(f.causes), 0))...)
	for id := range count {
		f.causes[first+id] = cause
	}
	f.count++
	e.changed = true
	for _, r := range slices.Collect(e.View().Requests) {
		if f.of(e.peerOf(r)) != nil {
			e.failRequest(r, cause)
		}
	}
	for _, m := range slices.Collect(e.budget.bufferable.all) {
		if m.from != nil && f.of(m.from.id) != nil {
			e.budget.bufferable.remove(&m.bufferNode)
		}
	}
	for id := first; id < first+count; id++ {
		if p := e.peers.all[id]; p != nil {
			e.dropPeer(p, cause)
		}
	}
	failed := func(p *peer) bool { return p.failed }
	e.busy, e.awaited.peers = slices.DeleteFunc(e.busy, failed), slices.DeleteFunc(e.awaited.peers, failed)
}

func (e *Engine) failRequest(r *Request, cause error) {
	if r.debt != noDebt {
		r.clearDebt()
	}
	switch {
	case e.unqueue(r):
		e.orphan(r, cause)
	case r.stage == rtsSent && r.flags&cancelAsked != 0:
		e.onCancelled(r)
	case r.stage == rtsSent:
		e.rendezvous.remove(r)
		e.closeSend(r)
		e.orphan(r, cause)
	default:
		if r.node.next != nil {
			r.peer.moving.remove(&r.node)
		}
		r.Status.Size, r.Status.Err = 0, cause
		e.closeRendezvous(r)
	}
}

// dropPeer forgets a failed peer, but for what its unreceived messages need.
func (e *Engine) dropPeer(p *peer, cause error) {
	if p.port != nil {
		p.port.handler.Fail(cause)
	}
	e.budget.granted -= p.share
	delete(e.peers.all, p.id)
	e.peers.recent[uint8(p.id)] = &nobody
	*p = *failedPeer(p.id)
}

// failedPeer has no credit and no room, so no send to it is eager.
func failedPeer(id int) *peer {
	p := &peer{id: id, failed: true, link: transport.Closed{}.Link(id)}
	p.credit.renewAt = ^uint64(0)
	return p
}

// orphan makes r an orphan, or fails it if it can't be cancelled. r is unmatched, and in no queue.
func (e *Engine) orphan(r *Request, cause error) {
	if r.Status.Err = cause; !r.IsSend() {
		r.Status = Status{Source: r.env.Source, Tag: r.env.Tag, Err: cause}
	}
	r.stage = orphaned
	if e.failures.orphans.push(&r.node, r); !r.Cancellable() {
		e.failIfOrphaned(r)
	}
}

// Orphaned reports whether r is pending, but can only be cancelled or fail.
func (r *Request) Orphaned() bool { return r.stage == orphaned }

func (e *Engine) failIfOrphaned(r *Request) {
	if r.stage == orphaned {
		e.unqueue(r)
		e.Complete(r)
	}
}

// failReceive is for a receive that has matched a message whose data a failed peer had kept.
func (e *Engine) failReceive(r *Request) {
	r.Status = Status{Source: r.env.Source, Tag: r.env.Tag, Err: e.Failure(r.peer.id)}
	e.Complete(r)
}
