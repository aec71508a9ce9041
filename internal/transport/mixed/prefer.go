package mixed

import (
	"errors"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// preferring sends over the fabric to the peers that it proves to reach, and over the fallback to
// the rest. Ranks need not agree: each takes frames from both, so one may send by either.
type preferring struct {
	fabric   *ofi.Transport
	fallback Network
	polls    int
	stirred  atomic.Bool // the fallback has asked for a poll
}

// Prefer joins a fabric, which must be optional, and a network that reaches every peer.
func Prefer(fabric *ofi.Transport, fallback Network) Network {
	return &preferring{fabric: fabric, fallback: fallback}
}

func (n *preferring) Start(secret []byte, endSleep, wake func()) {
	n.fabric.Start(secret, endSleep, wake)
	n.fallback.Start(secret, func() { n.stirred.Store(true); endSleep() }, func() { n.stirred.Store(true); wake() })
}

func (n *preferring) Link(peer int) transport.Link {
	return &eitherLink{network: n, peer: peer, networkLink: n.fabric.Link(peer).(networkLink)}
}

func (n *preferring) InUse() bool { return n.fabric.InUse() || n.fallback.InUse() }

// Poll spares a rank on the fabric the fallback's system call, most of the time.
func (n *preferring) Poll(sink transport.LandingSink) bool {
	const pollsPerLook = 64
	news := n.fabric.Poll(sink)
	if n.polls++; n.polls%pollsPerLook == 0 || n.fallback.InUse() || n.stirred.Load() {
		n.stirred.Store(false)
		news = n.fallback.Poll(sink) || news
	}
	return news
}

func (n *preferring) Pause() { n.fallback.Pause() }

func (n *preferring) PrepareSleep() {
	n.fabric.PrepareSleep()
	n.fallback.PrepareSleep()
}

func (n *preferring) Leave() {
	n.fabric.Leave()
	n.fallback.Leave()
}

func (n *preferring) Left() bool   { return n.fabric.Left() && n.fallback.Left() }
func (n *preferring) Close() error { return errors.Join(n.fabric.Close(), n.fallback.Close()) }

type networkLink interface {
	transport.Link
	transport.ZeroCopySender
	transport.Describer
}

// An eitherLink takes no frame until it is known which way they will all go. Both ways have the same MaxWhole.
type eitherLink struct {
	networkLink
	network *preferring
	peer    int
	decided bool
}

func (l *eitherLink) decide() bool {
	if !l.decided {
		reaches, undecided := l.network.fabric.Reaches(l.peer)
		if l.decided = !undecided; l.decided && !reaches {
			l.networkLink = l.network.fallback.Link(l.peer).(networkLink)
		}
	}
	return l.decided
}

func (l *eitherLink) Reserve(least, most int) (*transport.Header, []byte) {
	if !l.decide() {
		return nil, nil
	}
	return l.networkLink.Reserve(least, most)
}

func (l *eitherLink) Wake() {
	if l.decide() {
		l.networkLink.Wake()
	}
}

func (l *eitherLink) ReceiveZeroCopy(id uint32, room []byte) {
	if borrower, ok := l.networkLink.(transport.ZeroCopyReceiver); ok && l.decided {
		borrower.ReceiveZeroCopy(id, room)
	}
}

func (l *eitherLink) EndZeroCopyReceive(id uint32) {
	if borrower, ok := l.networkLink.(transport.ZeroCopyReceiver); ok {
		borrower.EndZeroCopyReceive(id)
	}
}
