package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// Host returns the memory that this process can share with its neighbours, or nil.
func (e *Engine) Host() transport.Host {
	host, _ := e.transport.(transport.Host)
	return host
}

// Neighbour returns the link to a peer that shares memory with this process, or nil.
func (e *Engine) Neighbour(peer int) transport.Neighbour {
	if e.IsRemote(peer) { // its memory may go at any time
		return nil
	}
	neighbour, _ := e.peer(peer).link.(transport.Neighbour)
	return neighbour
}

// CopiesDirectly reports whether Fetch is worth trying for so many bytes. It takes the lock itself.
func (e *Engine) CopiesDirectly(peer, size int) bool {
	e.Lock()
	defer e.Unlock()
	_, direct := e.peer(peer).link.Split(size)
	return direct
}

// Get copies from a neighbour's own memory, unless the kernel refuses. It takes the lock itself.
func (e *Engine) Get(peer int, dst []byte, address uint64) bool {
	for piece := range slices.Chunk(dst, movePerProgress) {
		e.Lock()
		ok := e.peer(peer).link.Get(piece, address)
		if e.Unlock(); !ok {
			return false
		}
		address += uint64(len(piece))
	}
	return true
}

// Yield lets other processes run, if they are short of CPUs.
func (e *Engine) Yield() { e.transport.Yield() }

// Await blocks until a word in shared memory has grown far enough, making progress meanwhile.
// The process that writes the word, from, must Rouse this one afterwards. about says, for a
// report, which collective the wait belongs to. The wait also ends if that context is revoked.
func (e *Engine) Await(w transport.Watch, from int, about Envelope) {
	if w.Met() {
		return
	}
	if !e.driven && len(e.busy) == 0 && e.recorder == nil { // most waits end within one pause, which block would record
		if e.transport.Pause(0, w); w.Met() {
			return
		}
	}
	e.watches = append(e.watches, watch{w, from, about})
	e.news = true // a driver that sleeps may have missed the rousing
	e.block(nil, from, func() bool { return w.Met() || e.Revoked(about.Context) }, func(s *Stall) { s.word = &watch{w, from, about} })
	i := slices.Index(e.watches, watch{w, from, about})
	e.watches = slices.Delete(e.watches, i, i+1)
}

type watch struct {
	transport.Watch
	from  int
	about Envelope
}

// checkWatches reports whether some thread's Await is over, which is news.
func (e *Engine) checkWatches() bool {
	for _, w := range e.watches {
		if w.Met() {
			e.news = true
			return true
		}
	}
	return false
}

// firstWatch is what a pause keeps an eye on, beside the links.
func (e *Engine) firstWatch() transport.Watch {
	if len(e.watches) == 0 {
		return transport.Watch{}
	}
	return e.watches[0].Watch
}
