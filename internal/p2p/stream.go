package p2p

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A Service answers peers with no call by the program, as the target of one-sided operations
// must. It talks to each peer on a Stream. Its methods are called under the lock, perhaps in the
// background, and never wait.
type Service interface {
	// Meet returns the service's end of a new stream.
	Meet(s *Stream) Correspondent

	// Inspect adds what the service knows about why a job is stuck.
	Inspect(in *Inspection)
}

// A Correspondent is a service's end of one stream.
type Correspondent interface {
	// Take is given the next bytes from the peer, which it may not keep. It must not Push.
	Take(data []byte)

	// Output returns the bytes that are ready for the peer, and Written drops the first n.
	Output() []byte
	Written(n int)
}

// A Stream carries bytes to and from one peer, in order, apart from messages and their credit.
// The service bounds what it has in flight.
type Stream struct {
	engine   *Engine
	peer     *peer
	end      Correspondent
	owed     bool
	expected int
}

// lingerFor is how long the background goroutine stays after a peer has used the service, so that
// a run of operations on a process that computes pays for one nudge.
const lingerFor = 20 * time.Millisecond

type serving struct {
	service     Service
	served      bool // since the background goroutine last looked
	lingerUntil time.Duration
}

// SetService must be called before the first turn of progress, if at all.
func (e *Engine) SetService(s Service) { e.service = s }

// Service returns what was set. It needs no lock.
func (e *Engine) Service() Service { return e.service }

// Correspondent returns the service's end of the stream to a peer.
func (e *Engine) Correspondent(peer int) Correspondent { return e.streamTo(e.peer(peer)).end }

func (e *Engine) streamTo(p *peer) *Stream {
	if p.stream == nil {
		p.stream = &Stream{engine: e, peer: p}
		p.stream.end = e.service.Meet(p.stream)
	}
	return p.stream
}

// Peer returns the process at the other end.
func (s *Stream) Peer() int { return s.peer.id }

// Link returns the path to it, for direct copies.
func (s *Stream) Link() transport.Link { return s.peer.link }

// Owe has the output written by the coming turns of progress.
func (s *Stream) Owe() {
	s.owed = true
	s.engine.markBusy(s.peer)
}

// Push is Owe, but first writes as much as there is room for.
func (s *Stream) Push() {
	if s.write() {
		s.peer.stirred = true
	}
	if s.owed {
		s.Owe()
	}
}

// Expect notes that something can't finish unless the peer makes progress, until Receive.
func (s *Stream) Expect() {
	s.expected++
	s.engine.need(s.peer)
}

// Receive ends one Expect.
func (s *Stream) Receive() {
	s.expected--
	s.peer.needs--
}

// Wait blocks until finished returns true, which needs nothing of the peer's program.
func (s *Stream) Wait(finished func() bool) { s.engine.waitOnLink(s.peer, finished) }

func (s *Stream) write() (progressed bool) {
	link := s.peer.link
	for {
		output := s.end.Output()
		if s.owed = len(output) > 0; !s.owed {
			return progressed
		}
		n := min(len(output), link.MaxWhole())
		h, payload := link.Reserve(n, n)
		if h == nil {
			return progressed
		}
		*h = transport.Header{Kind: frameStream}
		copy(payload, output)
		s.peer.commit()
		s.end.Written(n)
		progressed = true
	}
}

func (p *peer) owesStream() bool { return p.stream != nil && p.stream.owed }

func (e *Engine) onStream(p *peer, data []byte) {
	e.served, e.news = true, true
	e.streamTo(p).end.Take(data)
}

// linger returns how much longer the background goroutine should stay for the service's sake,
// or Forever if not at all.
func (e *Engine) linger() time.Duration {
	now := e.transport.Now()
	if e.served {
		e.served, e.lingerUntil = false, now+lingerFor
	}
	if now >= e.lingerUntil {
		return transport.Forever
	}
	return e.lingerUntil - now
}
