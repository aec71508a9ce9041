package p2p

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/transport"
)

// An Extension is another package's protocol on the engine's links, which answers peers with no call
// by the program, as the target of one-sided operations must. Its frames keep their order, and need no
// credit: it bounds what it has in flight itself.
type Extension interface {
	// Open returns the handler for a peer, when either side first has something for the other.
	Open(port *Port) Handler
}

// A Handler is an extension's state for one peer. Its methods are called under the lock, perhaps in
// asynchronous progress, and never wait.
type Handler interface {
	// Deliver takes a frame's payload, which it may not keep. It must not Send.
	Deliver(payload []byte)

	// Write sends what there is room for. After Owe, each pass of progress calls it until no more is left.
	Write() (wrote, more bool)

	// Fail says that the peer has failed. Nothing more comes from it, and Send has no room.
	Fail(cause error)
}

// A Port is what a Handler may do with its peer.
type Port struct {
	engine   *Engine
	peer     *peer
	handler  Handler
	owed     bool
	expected int
}

// SetExtension must be called before the first progress, if at all.
func (e *Engine) SetExtension(x Extension) { e.extension = x }

// Extension returns what SetExtension was given. It needs no lock.
func (e *Engine) Extension() Extension { return e.extension }

// Handler returns the extension's handler for a peer.
func (e *Engine) Handler(peer int) Handler {
	p := e.peer(peer)
	if p.port == nil {
		p.port = &Port{engine: e, peer: p}
		p.port.handler = e.extension.Open(p.port)
	}
	return p.port.handler
}

// Peer returns the process at the other end.
func (p *Port) Peer() int { return p.peer.id }

// Link returns the link to the peer, for direct copies.
func (p *Port) Link() transport.Link { return p.peer.link }

// Shared reports whether the link is shared memory.
func (p *Port) Shared() bool { return p.peer.neighbour != nil }

// Mapped returns some of the peer's memory if this process can load and store it, and else nil.
func (p *Port) Mapped(address uint64, length int) []byte { return p.peer.mapped(address, length) }

// Send writes one frame with as much of data as fits, and returns how much that is: 0 if there is no room.
func (p *Port) Send(data []byte) int {
	if n := min(len(data), p.peer.link.MaxWhole()); p.SendWith(data[:n], datatype.Bytes(nil), 0, 0) {
		return n
	}
	return 0
}

// SendWith writes one frame of data and then n bytes of a buffer's packed stream, if all that fits.
func (p *Port) SendWith(data []byte, buf datatype.Buffer, from, n int) bool {
	if len(data)+n > p.peer.link.MaxWhole() {
		return false
	}
	h, payload := p.peer.link.Reserve(len(data)+n, len(data)+n)
	if h == nil {
		return false
	}
	buf.PackShared(payload[len(data):], from, &p.engine.packRoom)
	memcopy.Copy(payload, data)
	setEnvelope(h, frameExtension, Envelope{}, 0)
	p.peer.commit()
	p.peer.active = true
	return true
}

// Owe says that the handler has output for the peer.
func (p *Port) Owe() {
	p.owed = true
	p.engine.markBusy(p.peer)
}

// Expect says that an answer is due, until Answered. The peer is woken if it stays silent.
func (p *Port) Expect() {
	p.expected++
	p.engine.need(p.peer)
}

// Answered ends one Expect.
func (p *Port) Answered() {
	p.expected--
	p.peer.needs--
}

// owes and write take a nil port.
func (p *Port) owes() bool { return p != nil && p.owed }

func (p *Port) write() (wrote bool) {
	if p.owes() {
		wrote, p.owed = p.handler.Write()
	}
	return wrote
}
