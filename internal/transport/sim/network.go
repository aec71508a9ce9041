package sim

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
)

// A network is a process's links to other hosts, for package mixed. The process sleeps in its
// shared memory, so the network ends its sleep there, as the watcher of package tcp does.
type network struct {
	kernel         *kernel
	endSleep, wake func()
	armed          bool // a sleep has been prepared since the last endSleep
}

func (n *network) Start(_ []byte, endSleep, wake func()) { n.endSleep, n.wake = endSleep, wake }

func (n *network) Link(peer int) transport.Link         { return n.kernel.Link(peer) }
func (n *network) InUse() bool                          { return n.kernel.Links() > 0 }
func (n *network) Poll(sink transport.LandingSink) bool { return n.kernel.Poll(sink) }
func (n *network) Pause()                               { n.kernel.Spin() }

func (n *network) PrepareSleep() {
	n.armed = true
	n.expect(news, n.kernel.Now())
}

// expect looks for an event when it is due.
func (n *network) expect(e event, at time.Duration) {
	p := n.kernel.Process
	p.world.after(at-p.Now(), func() {
		switch {
		case e == wakeRequest && p.due(&p.wakeAt):
			n.wake()
		case e == news && n.armed && p.nextNews() <= p.Now():
			n.armed = false
			n.endSleep()
		}
	})
}

func (*network) Leave()       {}
func (*network) Left() bool   { return true }
func (*network) Close() error { return nil }
