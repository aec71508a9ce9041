package p2p

import (
	"slices"

	"github.com/highball-mpi/highball/internal/heap"
	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/transport"
)

// Host returns the transport that shares memory with the other processes of this host, or nil.
func (e *Engine) Host() transport.Host {
	host, _ := e.transport.(transport.Host)
	return host
}

// Heap returns the memory that the other processes of this host can map, or nil. It needs no lock.
func (e *Engine) Heap() *heap.Heap { return e.heap }

// Neighbour returns the link to a peer that shares memory with this process, or nil.
func (e *Engine) Neighbour(peer int) transport.Neighbour {
	if peer >= e.size { // one that has joined later may unmap its memory at any time
		return nil
	}
	return e.peer(peer).neighbour
}

// Yield lets other processes run, if they are short of CPUs.
func (e *Engine) Yield() { e.transport.Yield() }

// Await blocks until a word in shared memory has grown far enough, making progress meanwhile. The
// process that writes the word, from, must ring this one's doorbell afterwards. about says, for a
// report, which collective the wait belongs to. It fails if that context is revoked, or from fails.
func (e *Engine) Await(w transport.Watch, from int, about Envelope) error {
	if w.Met() {
		return nil
	}
	if e.observer != nil {
		defer e.observeWait(from)()
	}
	if !e.driven && len(e.busy) == 0 { // most waits end within one pause
		if e.transport.Pause(0, w); w.Met() {
			return nil
		}
	}
	err := e.blockWatching(w, func() bool { return w.Met() || e.Revoked(about.Context) }, func(s *Stall) {
		need := about.Need(from)
		need.Kind = stall.Word
		s.Needs = func() []stall.Need {
			if w.Met() {
				return nil
			}
			return []stall.Need{need}
		}
	})
	if err == nil && !w.Met() {
		return ErrRevoked()
	}
	return err
}

// WaitWatching is WaitFor for what is not yet finished, and is finished too once a word has grown. Its writer must ring as for Await.
func (e *Engine) WaitWatching(w transport.Watch, finished func() bool, describe func(*Stall)) error {
	_, err := e.timeWait(w, finished, describe, false)
	return err
}

func (e *Engine) blockWatching(w transport.Watch, finished func() bool, describe func(*Stall)) error {
	if w.Word == nil {
		return e.block(&waiter{}, finished, describe)
	}
	e.words = append(e.words, w)
	e.changed = true // a driver that sleeps may have missed the doorbell
	err := e.block(&waiter{}, finished, describe)
	i := slices.Index(e.words, w)
	e.words = slices.Delete(e.words, i, i+1)
	return err
}

// watchedWords are those that threads Await.
type watchedWords []transport.Watch

func (ws watchedWords) anyMet() bool { return slices.ContainsFunc(ws, transport.Watch.Met) }

// first is the one that a pause looks at, beside the links.
func (ws watchedWords) first() transport.Watch {
	if len(ws) == 0 {
		return transport.Watch{}
	}
	return ws[0]
}
