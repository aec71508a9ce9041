// Package mixed joins shared memory within a host and a network beyond it into one transport.
package mixed

import (
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/shm"
)

// A Network reaches the peers that shared memory does not. Packages tcp and ofi each have one,
// and describe its methods.
type Network interface {
	Start(secret []byte, endSleep, wake func())
	Link(peer int) transport.Link
	InUse() bool
	Poll(sink transport.LandingSink) (news bool)
	Pause()
	PrepareSleep()
	Leave()
	Left() bool
	Close() error
}

// A Transport sleeps, wakes and keeps time as its shared memory does, which is there even for a
// process that is alone on its host.
type Transport struct {
	*shm.Transport
	network Network
}

// New starts network, which admits peers that know the secret.
func New(host *shm.Transport, network Network, secret []byte) *Transport {
	network.Start(secret, host.EndSleep, host.WakeSelf)
	return &Transport{host, network}
}

// Link returns the path to a peer, through shared memory if there is one.
func (t *Transport) Link(peer int) transport.Link {
	if t.Reaches(peer) {
		return t.Transport.Link(peer)
	}
	return t.network.Link(peer)
}

// Poll polls both.
func (t *Transport) Poll(sink transport.Sink) bool {
	near := t.Transport.Poll(sink)
	return t.network.Poll(sink.(transport.LandingSink)) || near
}

// Pause leaves the spinning to Poll, whose system call is pause enough.
func (t *Transport) Pause(idle time.Duration, w transport.Watch) {
	if t.network.InUse() {
		t.GiveWay(idle)
		t.network.Pause()
	} else {
		t.Transport.Pause(idle, w)
	}
}

// PrepareSleep has the network end the sleep too.
func (t *Transport) PrepareSleep() (transport.Ticket, bool) {
	ticket, ok := t.Transport.PrepareSleep()
	if ok {
		t.network.PrepareSleep()
	}
	return ticket, ok
}
