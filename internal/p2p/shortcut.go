package p2p

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/lane"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/transport"
)

// Most receives name their source, and their messages come in the order asked for. While
// nothing else is going on, such receives wait in a plain queue, and a wait completes them
// straight from their peers' rings. At the first surprise they are all posted in the ordinary
// way. The C front's express lane is the same shortcut, taken without entering Go.

type shortcut struct {
	expected []*Request // from next on, in the order posted
	next     int
	spins    int // how often to look at an empty ring
}

// shortcutSpins take a few microseconds, beside which the ordinary wait costs little more.
const shortcutSpins = 256

// A ringed link carries its frames in a pair of rings, which the engine may use directly.
type ringed interface {
	// Rings returns the pair, whose reading end is zero until the peer has answered.
	Rings() *lane.Peer
	// Announce tells a peer that does not watch its ring of a record.
	Announce()
	// Release hands back what has been read, if that is due.
	Release(transport.Sink)
}

// quiet reports whether the engine holds nothing that a shortcut could pass or starve.
func (e *Engine) quiet() bool {
	return e.posted.table.used|e.unexpected.exact.used|e.transfers.open|len(e.busy)|len(e.tasks.ready)|len(e.tasks.postponed) == 0
}

// SendQuickly is TrySend for plain bytes, taking the lock itself.
func (e *Engine) SendQuickly(to int, env Envelope, data []byte) bool {
	e.lock.Acquire()
	p := e.peers.recentPeer(to)
	sent := p != nil && p.sendOnRing(env, 0, data)
	e.lock.Release() // nothing has changed that another thread could be waiting for
	return sent
}

// sendOnRing sends a whole message with no call through the link, if nothing is in its way.
func (p *peer) sendOnRing(env Envelope, label Label, data []byte) bool {
	rings, span := p.rings, lane.Span(len(data))
	out := &rings.Out
	if uint64(len(data)) > rings.EagerLimit || rings.Backlog != 0 || !p.hasCredit(len(data)) || !out.Fits(span) {
		return false // also for a link with no ring, which never has room here
	}
	record := out.Next()
	copyPayload(unsafe.Add(record, lane.PayloadAt(len(data))), unsafe.Pointer(unsafe.SliceData(data)), len(data))
	h := (*transport.Header)(unsafe.Add(record, lane.HeaderAt))
	h.Kind, h.Word, h.Source, h.Tag, h.ID = frameMessage, env.Context, env.Source, env.Tag, uint32(label)
	out.Publish(span, uint32(len(data)))
	rings.Credit.Spent += charge(len(data))
	if !out.Watched() {
		p.ringed.Announce()
	}
	out.Expect(len(data))
	return true
}

// copyPayload spares the commonest message, one number, a call.
func copyPayload(dst, src unsafe.Pointer, n int) {
	if n == 8 {
		*(*[8]byte)(dst) = *(*[8]byte)(src)
	} else {
		copyBytes(dst, src, n)
	}
}

//go:noinline
func copyBytes(dst, src unsafe.Pointer, n int) {
	memcopy.Copy(unsafe.Slice((*byte)(dst), n), unsafe.Slice((*byte)(src), n))
}

// shortcutTo returns the peer from which a receive may take the shortcut, or nil.
func (e *Engine) shortcutTo(from int) *peer {
	if p := e.peers.recentPeer(from); p != nil && p.rings.In.Head != nil && !e.driven && e.blocked == 0 {
		return p
	}
	return nil
}

// ReceiveQuickly makes a whole receive into plain bytes, with no request, if its message comes
// soon and by the shortcut. Otherwise it does nothing. It takes the lock itself.
func (e *Engine) ReceiveQuickly(from int, env Envelope, room []byte) (tag int32, size int, ok bool) {
	e.Lock()
	if p := e.shortcutTo(from); p != nil && e.quiet() && len(e.expected) == 0 {
		spins := e.spins
		if tag, size, ok = p.take(env, 0, unsafe.Pointer(unsafe.SliceData(room)), len(room), &spins); ok && p.isOwed() {
			e.settle(p)
		}
	}
	e.Unlock()
	return tag, size, ok
}

// endShortcut posts the receives that are still expected.
func (e *Engine) endShortcut() {
	for _, r := range e.expected[e.next:] {
		r.stage, r.peer = posted, nil
		e.posted.add(r)
	}
	e.forgetExpected()
}

func (e *Engine) forgetExpected() {
	clear(e.expected)
	e.expected, e.next = e.expected[:0], 0
}

// takeShortcut completes expected receives in order, up to goal and then as far as their
// messages are here. It reports whether goal is done.
func (e *Engine) takeShortcut(goal *Request) bool {
	for spins := e.spins; e.next < len(e.expected); e.next++ {
		r := e.expected[e.next]
		p := r.peer
		// An earlier receive from another peer is no reason to keep the goal waiting.
		if goal.stage == done || p != goal.peer && goal.peer.rings.In.Ready() {
			spins = 0
		}
		room, _ := r.buf.Contiguous()
		tag, size, ok := p.take(r.env, r.Label, unsafe.Pointer(unsafe.SliceData(room)), len(room), &spins)
		if !ok {
			return goal.stage == done
		}
		status := &r.Status
		status.Source, status.Tag, status.Size, status.Cancelled, status.Err = r.env.Source, tag, size, false, nil
		e.Complete(r)
		if p.isOwed() {
			e.settle(p)
		}
	}
	e.forgetExpected()
	return true
}

// take receives the message at the head of p's ring, if it is the one for env and fits. It looks
// at an empty ring no more than spins times.
func (p *peer) take(env Envelope, label Label, to unsafe.Pointer, room int, spins *int) (tag int32, size int, ok bool) {
	rings := p.rings
	in := &rings.In
	for in.Watched() { // else the peer rings a bell, which a turn must answer
		length, ready := in.Peek()
		for left := *spins; !ready; length, ready = in.Peek() {
			if left == 0 {
				return 0, 0, false
			}
			rings.Out.Claim.Idle()
			left--
			*spins = left
		}
		record, size := in.Next(), int(length)
		h := (*transport.Header)(unsafe.Add(record, lane.HeaderAt))
		if h.Kind == frameCredit && in.Read+lane.Span(0) < in.ReleaseAt {
			rings.Credit.Limit = max(rings.Credit.Limit, h.Word)
			in.Read += lane.Span(0)
			continue
		}
		if h.Kind != frameMessage || h.Word != env.Context || h.Source != env.Source || h.Tag != env.Tag && env.Tag != AnyTag || size > room ||
			label != 0 && Label(h.ID) != label {
			break
		}
		copyPayload(to, unsafe.Add(record, lane.PayloadAt(size)), size)
		in.Read += lane.Span(size)
		rings.Credit.Freed += charge(size)
		return h.Tag, size, true
	}
	return 0, 0, false
}

func (p *peer) isOwed() bool {
	return p.rings.In.Read >= p.rings.In.ReleaseAt || p.rings.Credit.Freed >= p.rings.Credit.RenewAt
}

// settle gives a peer back the room and the credit that a shortcut has freed.
func (e *Engine) settle(p *peer) {
	p.ringed.Release((*inbox)(e))
	if c := &p.rings.Credit; c.Freed >= c.RenewAt && !p.renewCredit() {
		e.oweCredit(p)
	}
}
