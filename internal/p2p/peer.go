package p2p

import (
	"math"

	"github.com/highball-mpi/highball/internal/transport"
)

// A peer is another process that this one has communicated with.
type peer struct {
	id               int
	link             transport.Link
	neighbour        transport.Neighbour        // the same link, if it is shared memory
	zeroCopy         transport.ZeroCopySender   // the same link, if it can send data from where it lies
	zeroCopyReceiver transport.ZeroCopyReceiver // and if it can have data put straight into a receive's buffer

	eagerLimit int // the longest message that goes in one frame
	credit     credit
	share      int // the share of our budget that the peer may fill

	failed bool // see Fail

	rendezvousSent, rendezvousReceived uint64       // bytes
	arrived                            uint64       // rendezvous bytes that have come, counted chunk by chunk
	copyChoices                        []copyChoice // for each kind of message that it has sent, and that could be copied directly
	lastAsked                          copyMethod   // the method that its last CTS asked for
	pacing

	sent, received uint64    // frames
	signatures     Signature // not 0 once it has been sent a message with a signature

	// What the peer is owed. Each is bounded by the open requests of the two processes.
	owesCredit  bool
	matches     []uint32      // its synchronous sends that have matched
	matchesPaid int           // how many of those it has been told of
	owing       list[Request] // control frames
	queued      int           // the length of backlog
	backlog     list[Request] // sends, in the order that MPI must keep
	moving      list[Request] // rendezvous data to send or to get
	port        *Port         // nil until the Extension has used it
	busy        bool          // listed in Engine.busy

	wakeState
}

// A peerTable holds the active peers only. A small cache in front serves the usual few.
type peerTable struct {
	recent [256]*peer // by the low bits of their ids; never nil
	all    map[int]*peer
}

// nobody is the peer that fills the unused entries of peerTable.recent.
var nobody = peer{id: math.MinInt}

func (t *peerTable) clearCache() {
	for i := range t.recent {
		t.recent[i] = &nobody
	}
}

func (e *Engine) peer(id int) *peer {
	p := e.peers.recent[uint8(id)]
	if p.id != id {
		p = e.findPeer(id)
	}
	return p
}

func (e *Engine) findPeer(id int) *peer {
	p := e.peers.all[id]
	if p == nil {
		p = e.meet(id)
	}
	e.peers.recent[uint8(id)] = p
	return p
}

func (e *Engine) meet(id int) *peer {
	if e.Failure(id) != nil {
		return failedPeer(id)
	}
	link := e.transport.Link(id)
	p := &peer{id: id, link: link, share: e.budget.firstShare}
	if id >= e.size { // it can't work out its first credit, so it is granted some for a few small messages
		p.share = 0
		defer e.growShare(p, 4<<10)
	}
	p.zeroCopy, _ = link.(transport.ZeroCopySender)
	p.zeroCopyReceiver, _ = link.(transport.ZeroCopyReceiver)
	if p.neighbour, _ = link.(transport.Neighbour); p.neighbour != nil {
		p.copyChoices = make([]copyChoice, 0, 1)
	}
	p.eagerLimit = min(link.MaxWhole(), e.eagerLimit)
	p.credit.limit = uint64(p.share)
	p.planRenewal()
	if e.peers.all == nil {
		e.peers.all = make(map[int]*peer)
	}
	e.peers.all[id] = p
	return p
}

// markBusy has every pass of progress write to p, until it is owed nothing.
func (e *Engine) markBusy(p *peer) {
	e.changed = true
	if !p.busy && !p.failed {
		p.busy = true
		e.busy = append(e.busy, p)
		e.await(p)
	}
}

func (e *Engine) progressPeers() (progressed bool) {
	kept := e.busy[:0]
	for _, p := range e.busy { // writing to a peer makes no other busy
		if e.progressPeer(p) {
			progressed, p.active = true, true
		}
		if p.busy = p.owesCredit || len(p.matches) > 0 || !p.owing.empty() || !p.backlog.empty() || !p.moving.empty() || p.port.owes(); p.busy {
			kept = append(kept, p)
		} else {
			progressed, e.changed = true, true
		}
	}
	e.busy = kept
	return progressed
}

// progressPeer writes what p is owed, the short and urgent before the long.
func (e *Engine) progressPeer(p *peer) (progressed bool) {
	progressed = e.payDebts(p)
	for r := p.backlog.first(); r != nil && e.announce(r); r = p.backlog.first() {
		progressed = true
	}
	if p.port.write() {
		progressed = true
	}
	if r := p.moving.first(); r != nil && e.move(r) {
		progressed = true
		e.payDebts(p)
	}
	return progressed
}

// payDebts writes the control frames that p is owed, as far as there is room.
func (e *Engine) payDebts(p *peer) (progressed bool) {
	if p.owesCredit {
		if !p.renewCredit() {
			return false
		}
		progressed = true
	}
	if len(p.matches) > 0 {
		if progressed = p.payMatches() || progressed; len(p.matches) > 0 {
			return progressed // RoundTrip counts on these to come before a CANCELLED
		}
	}
	for r := p.owing.first(); r != nil && e.payDebt(r); r = p.owing.first() {
		progressed = true
	}
	return progressed
}

// signal writes a frame with no payload, if there is room.
func (p *peer) signal(header transport.Header) bool {
	h, _ := p.link.Reserve(0, 0)
	if h == nil {
		return false
	}
	*h = header
	p.commit()
	return true
}

// commit sends the reserved frame, and counts it. Data frames are not counted: a link may cut
// them up, and their rendezvous shows that they are on their way.
func (p *peer) commit() {
	p.sent++
	p.link.Commit()
}
