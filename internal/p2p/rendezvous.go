package p2p

import (
	"math"
	"time"

	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/transport"
)

// A rendezvous is the state of a request in the rendezvous protocol, from its RTS to its completion.
//
// The sender's RTS (request to send) gives the size of the message, and its address if it is
// contiguous. Once a receive has matched, the receiver splits the message in two ranges, of which
// either may be empty:
//
//   - It gets the first itself, by a direct copy from the sender's memory.
//   - Its CTS (clear to send) asks for the second. The sender puts that into the receive's buffer,
//     if the CTS has its address, and then sends PUT-DONE. Otherwise it sends data frames, which
//     the receiver unpacks while the next are packed: the pipeline.
//
// Data in the sender's heap is got with no system call, and into any layout. Where both a direct copy and
// the pipeline could be the quicker, the receiver's copyChoice picks one.
//
// A FIN tells the sender that nobody reads its buffer any more. It is needed after a get, and after
// a zero-copy send, in which the link sends the data from where it lies.
//
// The kernel may refuse a get or a put at any time. What is left of that range then goes in data
// frames: at once after a put, and after a second CTS for a get.
type rendezvous struct {
	cursor, end int    // the range that this side has yet to get, put or send
	ctsEnd      int    // receiver: its CTS asks for the range from end to here. Sender: a chunk is to end here
	inFlight    int    // receiver: bytes asked for that have not come. Sender: bytes put, and in no PUT-DONE yet
	address     uint64 // of the peer's buffer, or 0 if no get or put is to be tried
	id, peerID  uint32 // by which frames name this request, and the peer's
	debtNode    node[Request]
	debt        debt
	starved     bool // sender: only the receiver's budget keeps it from buffering the message
	needsFIN    bool // sender: it must wait for one. Receiver: it must send one when the zero-copy send has arrived

	// These two belong to the Request, and lie here to use what would be padding.
	flags flag
	// Signature is set by the caller, like Task. A send carries it, and a receive refuses any other.
	Signature Signature
}

// A debt is the one control frame (CTS, FIN...) that a request has yet to send, since the link may have no room.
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

// movePerProgress bounds the bytes copied for one peer before the other peers, and other threads,
// are served.
const movePerProgress = 2 << 20

// timedGet bytes of a trial are timed, and so are copied twice.
const timedGet = 256 << 10

// packPerProgress is far less, since packing is slow: in an exchange, the peer can't start to send
// until we have seen its RTS and answered it.
const packPerProgress = 60 << 10

func (e *Engine) openRendezvous(r *Request, stage stage) {
	r.stage, r.rendezvous = stage, rendezvous{flags: r.flags &^ (cancelAsked | timed | fromHeap | senderBusy), Signature: r.Signature}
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
	r.peer.owing.push(&r.debtNode, r)
	e.markBusy(r.peer)
}

func (r *Request) clearDebt() {
	r.debt = noDebt
	r.peer.owing.remove(&r.debtNode)
}

// payDebt writes the frame that r owes, if there is room.
func (e *Engine) payDebt(r *Request) bool {
	var header transport.Header
	switch r.debt {
	case owesCTS:
		return e.sendCTS(r)
	case owesPutDone:
		header = transport.Header{Kind: framePutDone, ID: r.peerID, Word: uint64(r.inFlight)}
	case owesFIN:
		header = transport.Header{Kind: frameFIN, ID: r.peerID}
	case owesCancel:
		setEnvelope(&header, frameCancel, r.env, r.id)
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
		r.inFlight = 0
		e.continueSending(r)
	case receiving:
		e.continueReceiving(r)
	}
	return true
}

// move gets, puts or sends some of the data of the first request in its peer's queue.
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

// startReceiving answers an RTS that has matched r, of whose message it takes the first size bytes.
func (e *Engine) startReceiving(r *Request, sendID uint32, size int, address uint64) {
	e.openRendezvous(r, receiving)
	r.peerID, r.ctsEnd = sendID, size
	r.peer.rendezvousReceived += uint64(size)
	if address != 0 && size > 0 {
		e.split(r, size, address)
	}
	r.inFlight, r.needsFIN = size-r.end, r.peer.zeroCopy != nil && address != 0 && size > 0
	if link := r.peer.zeroCopyReceiver; link != nil && r.needsFIN {
		if room, contiguous := r.buf.Contiguous(); contiguous {
			link.ReceiveZeroCopy(r.id, room[:size])
		}
	}
	// Even for an empty range: the sender learns of the match, and wakes us if we go silent.
	e.owe(r, owesCTS)
}

// split decides whether a message that is contiguous at its sender is copied directly, and by whom.
func (e *Engine) split(r *Request, size int, address uint64) {
	mapped, contiguous := r.peer.mapped(address, size) != nil, r.buf.Address() != 0
	get, possible := r.peer.link.Split(size)
	if mapped {
		r.flags |= fromHeap
	}
	if e.openSends > 0 || possible && get == size {
		r.flags |= senderBusy
	}
	if !possible || !contiguous {
		if mapped {
			r.end, r.address = size, address
		}
		return
	}
	method, trial := e.chooseCopy(r)
	if trial {
		r.flags |= timed
	}
	if method != direct {
		return
	}
	// From the heap, the sender's help is of use only if it needs no system call either.
	if r.end, r.address = get, address; r.flags&senderBusy != 0 || mapped && !e.heap.Holds(r.buf.Address(), size) {
		r.end = size
	}
}

// mapped returns some of a peer's memory, if this process can load and store it.
func (p *peer) mapped(address uint64, length int) []byte {
	if p.neighbour == nil {
		return nil
	}
	return p.neighbour.Mapped(address, length)
}

// clock reads the time if r is timed, and is 0 otherwise.
func (e *Engine) clock(r *Request) time.Duration {
	if r.flags&timed != 0 {
		return e.transport.Now()
	}
	return 0
}

func (e *Engine) startMoving(r *Request) {
	r.peer.moving.push(&r.node, r)
	e.markBusy(r.peer)
}

// sendCTS goes before the receiver's get, so that both sides copy at once.
func (e *Engine) sendCTS(r *Request) bool {
	h, payload := r.peer.link.Reserve(ctsSize, ctsSize)
	if h == nil {
		return false
	}
	a := cts{end: r.ctsEnd, receiveID: r.id, final: r.cursor == r.end && !r.needsFIN}
	if r.address != 0 {
		a.address = r.buf.Address()
	}
	*h = transport.Header{Kind: frameCTS, ID: r.peerID, Word: uint64(r.end), Tag: int32(r.flags & timed)}
	if r.ctsEnd-r.end >= transport.DirectFrom {
		// A copy to memory that is not in the cache takes up to half as long again if the lines of its
		// two sides do not match. So a first chunk fills the buffer up to the start of a line.
		h.Source = int32(-(r.buf.Address() + uint64(r.end)) % cpu.Line)
	}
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
	most := movePerProgress
	if r.flags&timed != 0 {
		most = timedGet
	}
	stop, start := min(r.end, r.cursor+most), e.clock(r)
	if bytes, contiguous := r.buf.Contiguous(); !contiguous {
		r.buf.Unpack(r.peer.mapped(r.address+uint64(r.cursor), stop-r.cursor), r.cursor)
	} else if !r.peer.link.Get(bytes[r.cursor:stop], r.address+uint64(r.cursor)) {
		r.address, r.flags = 0, r.flags&^timed
		r.peer.moving.remove(&r.node)
		e.continueReceiving(r)
		return
	}
	if r.flags&timed != 0 {
		bytes, _ := r.buf.Contiguous()
		middle := e.clock(r)
		r.peer.link.Get(bytes[r.cursor:stop], r.address+uint64(r.cursor))
		r.copyChoice().record(direct, r.costOfGet(middle-start, e.clock(r)-middle), stop-r.cursor)
		r.flags &^= timed // once is enough for a long message
	}
	r.peer.arrived += uint64(stop - r.cursor)
	if r.cursor = stop; stop == r.end {
		r.peer.moving.remove(&r.node)
		e.owe(r, owesFIN)
	}
}

// onData is the receiver's half of the pipeline.
func (e *Engine) onData(r *Request, h *transport.Header, chunk []byte) {
	start := e.clock(r)
	r.buf.Unpack(chunk, int(h.Word))
	if r.flags&timed != 0 {
		pack, unpack := time.Duration(h.Tag), e.clock(r)-start
		if e.openSends == 0 { // with no traffic the other way, the quicker side has to wait for the slower
			pack, unpack = max(pack, unpack), max(pack, unpack)
		}
		r.copyChoice().record(pipelined, pack+unpack, len(chunk))
	}
	if h.Source == sentAsynchronously && h.Word == 0 && len(r.peer.copyChoices) > 0 && r.flags&senderBusy != 0 {
		// The sender was outside MPI, and a get would not have waited for it.
		r.copyChoice().record(pipelined, wakePeriod, 0)
	}
	e.arrived(r, len(chunk))
}

// arrived counts bytes of the range in the CTS, which a data frame or a put has brought.
func (e *Engine) arrived(r *Request, bytes int) {
	r.inFlight -= bytes
	r.peer.arrived += uint64(bytes)
	e.continueReceiving(r)
}

// continueReceiving takes the next step, unless r awaits data or has a frame to send.
func (e *Engine) continueReceiving(r *Request) {
	switch {
	case r.inFlight > 0 || r.debt != noDebt:
	case r.needsFIN:
		r.needsFIN = false
		if link := r.peer.zeroCopyReceiver; link != nil {
			link.EndZeroCopyReceive(r.id)
		}
		e.owe(r, owesFIN)
	case r.cursor == r.end:
		e.closeRendezvous(r)
	case r.address == 0:
		// The get was refused. The sender serves one range at a time, and is now free for another.
		r.ctsEnd, r.end = r.end, r.cursor
		r.inFlight = r.ctsEnd - r.end
		e.owe(r, owesCTS)
	}
}

// The sender's side.

func (e *Engine) onCTS(r *Request, h *transport.Header, a cts) {
	if r.debt == owesCancel {
		r.clearDebt()
	}
	e.clearStarved(r)
	r.flags |= flag(h.Tag) & timed
	if r.peer.lastAsked = pipelined; a.address != 0 {
		r.peer.lastAsked = direct
	}
	r.stage, r.peerID, r.needsFIN = sending, a.receiveID, !a.final
	r.cursor, r.end, r.address = int(h.Word), a.end, a.address
	r.ctsEnd = r.cursor + int(h.Source)
	if link := r.peer.zeroCopy; link != nil && r.needsFIN {
		bytes, _ := r.buf.Contiguous()
		link.SendZeroCopy(transport.Header{Kind: frameData, ID: r.peerID, Word: h.Word}, bytes[r.cursor:r.end])
		r.cursor = r.end
	}
	e.continueSending(r)
}

func (e *Engine) onFIN(r *Request) {
	if r.peer.zeroCopy != nil {
		r.peer.zeroCopy.EndZeroCopySend(r.peerID)
	}
	r.needsFIN = false
	e.continueSending(r)
}

// continueSending takes the next step, unless r is moving data or has a frame to send.
func (e *Engine) continueSending(r *Request) {
	switch {
	case r.debt != noDebt || r.node.next != nil:
	case r.inFlight > 0:
		e.owe(r, owesPutDone)
	case r.cursor < r.end:
		e.startMoving(r)
	case !r.needsFIN:
		r.peer.rendezvousSent += uint64(r.buf.Size())
		e.closeRendezvous(r)
	}
}

func (e *Engine) put(r *Request) {
	bytes, _ := r.buf.Contiguous()
	stop := min(r.end, r.cursor+movePerProgress)
	if r.peer.link.Put(r.address+uint64(r.cursor), bytes[r.cursor:stop]) {
		r.inFlight += stop - r.cursor
		r.cursor = stop
	} else {
		r.address = 0
	}
	if r.cursor == r.end || r.address == 0 {
		r.peer.moving.remove(&r.node)
		e.continueSending(r)
	}
}

// sendData is the sender's half of the pipeline: it packs chunks straight into data frames.
func (e *Engine) sendData(r *Request) (progressed bool) {
	link, most := r.peer.link, movePerProgress
	if r.buf.Address() == 0 {
		most = packPerProgress
	}
	for stop := min(r.end, r.cursor+most); r.cursor < stop; progressed = true {
		length := min(r.end-r.cursor, most)
		if r.cursor < r.ctsEnd {
			length = r.ctsEnd - r.cursor
		}
		h, payload := link.Reserve(1, length)
		if h == nil {
			return progressed
		}
		start := e.clock(r)
		r.buf.PackShared(payload, r.cursor, &e.packRoom)
		h.Kind, h.ID, h.Word, h.Source = frameData, r.peerID, uint64(r.cursor), 0
		if h.Tag = int32(min(e.clock(r)-start, math.MaxInt32)); e.async.running {
			h.Source = sentAsynchronously
		}
		link.Commit()
		r.cursor += len(payload)
	}
	if r.cursor == r.end {
		r.peer.moving.remove(&r.node)
		e.continueSending(r)
	}
	return progressed
}
