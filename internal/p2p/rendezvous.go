package p2p

import "github.com/highball-mpi/highball/internal/transport"

// A transfer is the state of a request between its offer and its completion.
//
// The receiver splits the message: it fetches the bytes up to end itself, and asks the sender
// for those from there up to size. Without direct copies, end is 0. If a direct copy is
// refused, the bytes that are left go in frames.
type transfer struct {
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
	// Label is the caller's, like Task: what a send carries, and a receive insists on.
	Label Label
}

// A debt is the one control frame that a request owes its peer.
type debt uint8

const (
	noDebt debt = iota
	owesAsk
	owesPlaced
	owesFetched
	owesRecall
	owesRecalled
	owesRevocation
)

// movePerTurn bounds the bytes copied for one peer before the others, and other threads, get
// their turn.
const movePerTurn = 2 << 20

// packPerTurn is far less, since packing is slow: a peer whose offer has just come can't start on
// its half of an exchange until a turn has asked for it.
const packPerTurn = 60 << 10

// In an exchange both sides are busy anyway, so splitting a copy up to this long only adds calls.
const maxUnsplitExchange = 256 << 10

func (e *Engine) openTransfer(r *Request, stage stage) {
	r.stage, r.transfer = stage, transfer{flags: r.flags &^ recalled, Label: r.Label}
	e.transfers.add(r)
	e.need(r.peer)
}

func (e *Engine) closeTransfer(r *Request) {
	e.transfers.remove(r)
	r.peer.needs--
	if r.stage == filling {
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
	case owesAsk:
		return e.sendAsk(r)
	case owesPlaced:
		header = transport.Header{Kind: framePlaced, ID: r.peerID, Word: uint64(r.missing)}
	case owesFetched:
		header = transport.Header{Kind: frameFetched, ID: r.peerID}
	case owesRecall:
		header = envelopeHeader(frameRecall, r.env, r.id)
	case owesRecalled:
		header = transport.Header{Kind: frameRecalled, ID: r.peerID}
	case owesRevocation:
		header = transport.Header{Kind: frameRevoke, Word: r.env.Context}
	}
	if !r.peer.signal(header) {
		return false
	}
	r.clearDebt()
	switch r.stage {
	case supplying:
		r.missing = 0
		e.continueSupply(r)
	case filling:
		e.continueFill(r)
	}
	return true
}

// move copies some of the data of the request at the head of its peer's queue.
func (e *Engine) move(r *Request) (progressed bool) {
	if r.stage == filling {
		e.fetch(r)
		return true
	}
	if r.address != 0 {
		e.place(r)
		return true
	}
	return e.stream(r)
}

// The receiver's side.

// fill starts to move the first size bytes of an offer into r.
func (e *Engine) fill(r *Request, sendID uint32, size int, address uint64) {
	e.openTransfer(r, filling)
	r.peerID, r.size = sendID, size
	r.peer.filled += uint64(size)
	if address != 0 && size > 0 && r.buf.Address() != 0 {
		if fetch, direct := r.peer.link.Split(size); direct {
			r.end, r.address = fetch, address
			if e.openSends > 0 && size <= maxUnsplitExchange {
				r.end = size
			}
		}
	}
	r.missing, r.held = size-r.end, r.peer.lender != nil && address != 0 && size > 0
	if borrower, ok := r.peer.link.(transport.Borrower); ok && r.held {
		if room, contiguous := r.buf.Contiguous(); contiguous {
			borrower.Borrow(r.id, room[:size])
		}
	}
	// Even for an empty range: the sender learns of the match, and nudges if we go silent.
	e.owe(r, owesAsk)
}

func (e *Engine) startMoving(r *Request) {
	r.peer.moving.push(&r.place, r)
	e.markBusy(r.peer)
}

// sendAsk goes before the receiver's own copy, so that both sides copy at once.
func (e *Engine) sendAsk(r *Request) bool {
	h, payload := r.peer.link.Reserve(askSize, askSize)
	if h == nil {
		return false
	}
	a := ask{end: r.size, receiveID: r.id, final: r.cursor == r.end && !r.held}
	if r.address != 0 {
		a.address = r.buf.Address()
	}
	*h = transport.Header{Kind: frameAsk, ID: r.peerID, Word: uint64(r.end)}
	a.encode(payload)
	r.peer.commit()
	r.clearDebt()
	if r.cursor == r.end {
		e.continueFill(r)
	} else {
		e.startMoving(r)
	}
	return true
}

func (e *Engine) fetch(r *Request) {
	bytes, _ := r.buf.Contiguous()
	stop := min(r.end, r.cursor+movePerTurn)
	if !r.peer.link.Fetch(bytes[r.cursor:stop], r.address+uint64(r.cursor)) {
		r.address = 0
		r.peer.moving.remove(&r.place)
		e.continueFill(r)
		return
	}
	r.peer.arrived += uint64(stop - r.cursor)
	if r.cursor = stop; stop == r.end {
		r.peer.moving.remove(&r.place)
		e.owe(r, owesFetched)
	}
}

func (e *Engine) arrived(r *Request, bytes int) {
	r.missing -= bytes
	r.peer.arrived += uint64(bytes)
	e.continueFill(r)
}

func (e *Engine) continueFill(r *Request) {
	switch {
	case r.missing > 0 || r.debt != noDebt:
	case r.held:
		r.held = false
		if borrower, ok := r.peer.link.(transport.Borrower); ok {
			borrower.Return(r.id)
		}
		e.owe(r, owesFetched)
	case r.cursor == r.end:
		e.closeTransfer(r)
	case r.address == 0:
		// A fetch was refused. The sender serves one range at a time, and is now free for it.
		r.size, r.end = r.end, r.cursor
		r.missing = r.size - r.end
		e.owe(r, owesAsk)
	}
}

// The sender's side.

func (e *Engine) takeAsk(r *Request, first int, a ask) {
	if r.debt == owesRecall {
		r.clearDebt()
	}
	e.feed(r)
	r.stage, r.peerID, r.held = supplying, a.receiveID, !a.final
	r.cursor, r.end, r.address = first, a.end, a.address
	if lender := r.peer.lender; lender != nil && r.held {
		bytes, _ := r.buf.Contiguous()
		lender.Lend(transport.Header{Kind: frameData, ID: r.peerID, Word: uint64(first)}, bytes[first:r.end])
		r.cursor = r.end
	}
	e.continueSupply(r)
}

func (e *Engine) takeFetched(r *Request) {
	if r.peer.lender != nil {
		r.peer.lender.Reclaim(r.peerID)
	}
	r.held = false
	e.continueSupply(r)
}

func (e *Engine) continueSupply(r *Request) {
	switch {
	case r.debt != noDebt || r.place.next != nil:
	case r.missing > 0:
		e.owe(r, owesPlaced)
	case r.cursor < r.end:
		e.startMoving(r)
	case !r.held:
		r.peer.supplied += uint64(r.buf.Size())
		e.closeTransfer(r)
	}
}

func (e *Engine) place(r *Request) {
	bytes, _ := r.buf.Contiguous()
	stop := min(r.end, r.cursor+movePerTurn)
	if r.peer.link.Place(r.address+uint64(r.cursor), bytes[r.cursor:stop]) {
		r.missing += stop - r.cursor
		r.cursor = stop
	} else {
		r.address = 0
	}
	if r.cursor == r.end || r.address == 0 {
		r.peer.moving.remove(&r.place)
		e.continueSupply(r)
	}
}

// stream packs data straight into frames, while the receiver unpacks the ones before.
func (e *Engine) stream(r *Request) (progressed bool) {
	link, most := r.peer.link, movePerTurn
	if r.buf.Address() == 0 {
		most = packPerTurn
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
		e.continueSupply(r)
	}
	return progressed
}
