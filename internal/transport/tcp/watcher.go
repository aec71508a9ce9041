package tcp

import (
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// The watcher ends the sleep of a program that sleeps, and wakes the asynchronous progress of one
// that computes. It never touches a socket.
//
// To wait on the sockets while the program polls them would take a switch of context for every
// message. So the watcher then only naps, and looks whether the polling has stopped.
type watcher struct {
	netmod.Watcher
	napping atomic.Bool
}

// nap is how long a program is left to notice traffic by itself.
const nap = 4 * time.Millisecond

// Start is netmod.Network's.
func (t *Transport) Start(secret []byte, endSleep, wake func()) {
	const cork, sockets = 0, 1
	w := &t.watcher
	wait := func(last int, timeout time.Duration) (poked bool) {
		if poked, _ = w.Wait(last+1, timeout); w.Ready(cork) && t.cork.due() {
			wake()
		}
		return poked
	}
	t.secret = secret
	w.Start([]int{cork: int(t.cork.fd), sockets: t.epoll}, func() {
		poked := wait(sockets, transport.Forever)
		if !w.Ready(sockets) {
			return
		}
		w.napping.Store(true) // before endSleep, so that a later sleeper pokes
		endSleep()
		for first := true; !poked; first = false {
			polls := t.polls.Load()
			if poked = wait(cork, nap); !poked && t.polls.Load() == polls {
				if first {
					wake()
				}
				break
			}
		}
		w.napping.Store(false)
	})
}

// PrepareSleep ends the watcher's nap, so that it waits on the sockets.
func (t *Transport) PrepareSleep() {
	t.flush()
	if t.watcher.napping.Swap(false) {
		t.watcher.Poke()
	}
}
