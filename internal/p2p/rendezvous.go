package p2p

import "github.com/highball-mpi/highball/internal/transport"

// A rendezvous is the state of a request between its offer and its completion.
//
// The receiver splits the message: it fetches the bytes up to end itself, and asks the sender
// for those from there up to size. Without direct copies, end is 0. If a direct copy is
// refused, the bytes that are left go in frames.
type rendezvous struct {
	cursor, end int    // the bytes that this side has yet to move
	size        int    // receiver: where the range that it asks for ends
	missing     int    // receiver: bytes asked for and not yet here. Sender: placed and not yet reported
	address     uint64 // of the peer's buffer, or 0 if no direct copy is to be tried
	id, peerID  uint32
	debtPlace   node[Request]
	debt        debt
	starved     bool // sender: the receiver would take it in, if it had the budget
	held        bool // sender: the receiver will say when it is done. Receiver: the data is on loan, so it must

	// These two belong to the request, and lie here to fill a gap.
	flags flag
	// Signature is the caller's, like Task: what a send carries, and a receive insists on.
	Signature Signature
}

// A debt is the one control frame that a request owes its peer.
type debt uint8

const (
	noDebt debt = iota
	owesCTS
	owesPutDone
	owesFIN
	owesCancel
	owesCancelled
	owesRevocation
)

// movePerProgress bounds the bytes copied for one peer before the others, and other threads, get
// their turn.
const movePerProgress = 2 << 20

// packPerProgress is far less, since packing is slow: a peer whose offer has just come can't start on
// its half of an exchange until a turn has asked for it.
const packPerProgress = 60 << 10

// In an exchange both sides are busy anyway, so splitting a copy up to this long only adds calls.
const maxUnsplitExchange = 256 << 10

func (e *Engine) openRendezvous(r *Request, stage stage) {
	r.stage, r.rendezvous = stage, rendezvous{flags: r.flags &^ cancelAsked, Signature: r.Signature}
	e.rendezvous.add(r)
	e.need(r.peer)
}

func (e *Engine) closeRendezvous(r *Request) {
	e.rendezvous.remove(r)
	r.peer.needs--
	if r.stage == receiving {
		e.Complete(r)
	} else {
		e.completeSend(r)
	}
}

func (e *Engine) owe(r *Request, d debt) {
	r.debt = d
	r.peer.owing.push(&r.debtPlace, r)
	e.markBusy(r.peer)
}

func (r *Request) clearDebt() {
	r.debt = noDebt
	r.peer.owing.remove(&r.debtPlace)
}

// payDebt writes the frame that r owes, if there is room.
func (e *Engine) payDebt(r *Request) bool {
	var header transport.Header
	switch r.debt {
	case owesCTS:
		return e.sendCTS(r)
	case owesPutDone:
		header = transport.Header{Kind: framePutDone, ID: r.peerID, Word: uint64(r.missing)}
	case owesFIN:
		header = transport.Header{Kind: frameFIN, ID: r.peerID}
	case owesCancel:
		header = envelopeHeader(frameCancel, r.env, r.id)
	case owesCancelled:
		header = transport.Header{Kind: frameCancelled, ID: r.peerID}
	case owesRevocation:
		header = transport.Header{Kind: frameRevoke, Word: r.env.Context}
	}
	if !r.peer.signal(header) {
		return false
	}
	r.clearDebt()
	switch r.stage {
	case sending:
		r.missing = 0
		e.continueSending(r)
	case receiving:
		e.continueReceiving(r)
	}
	return true
}

// move copies some of the data of the request at the head of its peer's queue.
func (e *Engine) move(r *Request) (progressed bool) {
	if r.stage == receiving {
		e.get(r)
		return true
	}
	if r.address != 0 {
		e.put(r)
		return true
	}
	return e.sendData(r)
}

// The receiver's side.

// startReceiving starts to move the first size bytes of an offer into r.
func (e *Engine) startReceiving(r *Request, sendID uint32, size int, address uint64) {
	e.openRendezvous(r, receiving)
	r.peerID, r.size = sendID, size
	r.peer.rendezvousReceived += uint64(size)
	if address != 0 && size > 0 && r.buf.Address() != 0 {
		if fetch, direct := r.peer.link.Split(size); direct {
			r.end, r.address = fetch, address
			if e.openSends > 0 && size <= maxUnsplitExchange {
				r.end = size
			}
		}
	}
	r.missing, r.held = size-r.end, r.peer.zeroCopy != nil && address != 0 && size > 0
	if borrower, ok := r.peer.link.(transport.ZeroCopyReceiver); ok && r.held {
		if room, contiguous := r.buf.Contiguous(); contiguous {
			borrower.ReceiveZeroCopy(r.id, room[:size])
		}
	}
	// Even for an empty range: the sender learns of the match, and nudges if we go silent.
	e.owe(r, owesCTS)
}

func (e *Engine) startMoving(r *Request) {
	r.peer.moving.push(&r.place, r)
	e.markBusy(r.peer)
}

// sendCTS goes before the receiver's own copy, so that both sides copy at once.
func (e *Engine) sendCTS(r *Request) bool {
	h, payload := r.peer.link.Reserve(ctsSize, ctsSize)
	if h == nil {
		return false
	}
	a := cts{end: r.size, receiveID: r.id, final: r.cursor == r.end && !r.held}
	if r.address != 0 {
		a.address = r.buf.Address()
	}
	*h = transport.Header{Kind: frameCTS, ID: r.peerID, Word: uint64(r.end)}
	a.encode(payload)
	r.peer.commit()
	r.clearDebt()
	if r.cursor == r.end {
		e.continueReceiving(r)
	} else {
		e.startMoving(r)
	}
	return true
}

func (e *Engine) get(r *Request) {
	bytes, _ := r.buf.Contiguous()
	stop := min(r.end, r.cursor+movePerProgress)
	if !r.peer.link.Get(bytes[r.cursor:stop], r.address+uint64(r.cursor)) {
		r.address = 0
		r.peer.moving.remove(&r.place)
		e.continueReceiving(r)
		return
	}
	r.peer.arrived += uint64(stop - r.cursor)
	if r.cursor = stop; stop == r.end {
		r.peer.moving.remove(&r.place)
		e.owe(r, owesFIN)
	}
}

func (e *Engine) arrived(r *Request, bytes int) {
	r.missing -= bytes
	r.peer.arrived += uint64(bytes)
	e.continueReceiving(r)
}

func (e *Engine) continueReceiving(r *Request) {
	switch {
	case r.missing > 0 || r.debt != noDebt:
	case r.held:
		r.held = false
		if borrower, ok := r.peer.link.(transport.ZeroCopyReceiver); ok {
			borrower.EndZeroCopyReceive(r.id)
		}
		e.owe(r, owesFIN)
	case r.cursor == r.end:
		e.closeRendezvous(r)
	case r.address == 0:
		// A fetch was refused. The sender serves one range at a time, and is now free for it.
		r.size, r.end = r.end, r.cursor
		r.missing = r.size - r.end
		e.owe(r, owesCTS)
	}
}

// The sender's side.

func (e *Engine) onCTS(r *Request, first int, a cts) {
	if r.debt == owesCancel {
		r.clearDebt()
	}
	e.feed(r)
	r.stage, r.peerID, r.held = sending, a.receiveID, !a.final
	r.cursor, r.end, r.address = first, a.end, a.address
	if lender := r.peer.zeroCopy; lender != nil && r.held {
		bytes, _ := r.buf.Contiguous()
		lender.SendZeroCopy(transport.Header{Kind: frameData, ID: r.peerID, Word: uint64(first)}, bytes[first:r.end])
		r.cursor = r.end
	}
	e.continueSending(r)
}

func (e *Engine) onFIN(r *Request) {
	if r.peer.zeroCopy != nil {
		r.peer.zeroCopy.EndZeroCopySend(r.peerID)
	}
	r.held = false
	e.continueSending(r)
}

func (e *Engine) continueSending(r *Request) {
	switch {
	case r.debt != noDebt || r.place.next != nil:
	case r.missing > 0:
		e.owe(r, owesPutDone)
	case r.cursor < r.end:
		e.startMoving(r)
	case !r.held:
		r.peer.rendezvousSent += uint64(r.buf.Size())
		e.closeRendezvous(r)
	}
}

func (e *Engine) put(r *Request) {
	bytes, _ := r.buf.Contiguous()
	stop := min(r.end, r.cursor+movePerProgress)
	if r.peer.link.Put(r.address+uint64(r.cursor), bytes[r.cursor:stop]) {
		r.missing += stop - r.cursor
		r.cursor = stop
	} else {
		r.address = 0
	}
	if r.cursor == r.end || r.address == 0 {
		r.peer.moving.remove(&r.place)
		e.continueSending(r)
	}
}

// sendData packs data straight into frames, while the receiver unpacks the ones before.
func (e *Engine) sendData(r *Request) (progressed bool) {
	link, most := r.peer.link, movePerProgress
	if r.buf.Address() == 0 {
		most = packPerProgress
	}
	for stop := min(r.end, r.cursor+most); r.cursor < stop; progressed = true {
		h, payload := link.Reserve(1, min(r.end-r.cursor, most))
		if h == nil {
			return progressed
		}
		*h = transport.Header{Kind: frameData, ID: r.peerID, Word: uint64(r.cursor)}
		r.buf.Pack(payload, r.cursor)
		link.Commit()
		r.cursor += len(payload)
	}
	if r.cursor == r.end {
		r.peer.moving.remove(&r.place)
		e.continueSending(r)
	}
	return progressed
}
