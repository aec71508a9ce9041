package p2p

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/lane"
)

// express is the engine's side of the C front's express lane.
type express struct {
	*lane.Express
	storage func(slot int) *Request
}

// OpenExpress lets the front use x. storage supplies the request for a receive that is adopted.
func (e *Engine) OpenExpress(x *lane.Express, storage func(slot int) *Request) {
	x.Lane, x.Spins, x.Held = e.lock.Lane(), uint32(e.spins), 1
	e.express = express{x, storage}
	x.Lull = lane.Lull{}
	for _, p := range e.peers.all {
		e.showToLull(p)
	}
}

func (e *Engine) showToLull(p *peer) {
	if x := e.express.Express; x != nil {
		count := x.Lull.Count
		if p.ringed == nil || e.IsOutsider(p.id) { // its memory may go while the front looks
			count = lane.LullPeers
		} else if count < lane.LullPeers {
			x.Lull.Peers[count] = p.rings
		}
		lane.Release32(&x.Lull.Count, min(count, lane.LullPeers)+1)
	}
}

// Rings returns the state through which the front may reach a peer, which is nil if it may
// not. Until the peer has answered, that is not known.
func (e *Engine) Rings(peer int) (rings *lane.Peer, known bool) {
	if peer == e.self {
		return nil, true
	}
	p := e.peer(peer)
	if p.ringed == nil {
		return nil, true
	}
	return p.rings, p.rings.In.Head != nil
}

// Attend does for the front what is too rare to write twice: it rings a peer's bell, and
// returns room and credit. It takes the lock itself, and leaves the front its receives.
func (e *Engine) Attend(peer int, sent bool) {
	e.lock.Acquire()
	switch p := e.peer(peer); {
	case p.ended:
	case sent:
		p.ringed.Announce()
	default:
		e.settle(p)
	}
	e.Unlock()
}

// adopt posts the front's pending receives. Nothing that has arrived can match them: the
// front posts only while the engine holds no message.
func (e *Engine) adopt() {
	x := e.express
	for i := x.First; i < x.End; i++ {
		slot := &x.Receives[i]
		if atomic.LoadUint32(&slot.State) != lane.ReceivePosted { // it was completed out of turn
			continue
		}
		route := &x.Routes[slot.Route]
		r := x.storage(int(i))
		r.buf = datatype.Buffer{Base: unsafe.Add(nil, slot.Buffer), Count: int(slot.Size), Type: datatype.Byte}
		r.env = Envelope{Context: route.Context, Source: route.Rank, Tag: slot.Tag}
		r.stage, r.peer, r.Slot = posted, nil, uint16(i+1)
		r.from = route.Peer.ID
		e.posted.add(r)
		lane.Release32(&slot.State, lane.ReceiveAdopted)
	}
	x.First = x.End
}

// report lets the front complete an adopted receive, if there is nothing unusual to say.
func (x express) report(r *Request) {
	if r.Status.Err == nil && !r.Status.Cancelled {
		slot := &x.Receives[r.Slot-1]
		slot.Size, slot.Source, slot.Tag = uint64(r.Status.Size), r.Status.Source, r.Status.Tag
		lane.Release32(&slot.State, lane.ReceiveDone)
	}
}
