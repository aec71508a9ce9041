package p2p

// Gauges are an engine's levels and totals. They are worked out when asked for, from state that
// the protocol keeps anyway.
type Gauges struct {
	Unexpected, UnexpectedBytes, UnexpectedPeak, UnexpectedTotal uint64
	Budget, Granted                                              uint64
	Posted, OpenSends, StarvedSends, Transfers, Peers            uint64

	Shared, Network Volume
}

// A Volume is the traffic on one kind of link, in bytes.
type Volume struct {
	Eager              uint64 // charged for the messages that were sent unasked
	Supplied, Received uint64 // of those that were offered first
}

// Gauges takes time in proportion to the unexpected messages and the peers.
func (e *Engine) Gauges() Gauges {
	b := &e.budget
	g := Gauges{
		UnexpectedBytes: uint64(b.held), UnexpectedPeak: uint64(b.peak), UnexpectedTotal: e.unexpected.serial,
		Budget: uint64(b.limit), Granted: uint64(b.granted + b.reserveUsed),
		OpenSends: uint64(e.openSends), StarvedSends: uint64(e.starving), Transfers: uint64(e.rendezvous.open),
		Peers: uint64(len(e.peers.all)),
	}
	for range e.unexpected.exact.all {
		g.Unexpected++
	}
	for range e.posted.all {
		g.Posted++
	}
	for _, p := range e.peers.all {
		v := &g.Network
		if p.shared {
			v = &g.Shared
		}
		v.Eager += p.credit.spent
		v.Supplied += p.rendezvousSent
		v.Received += p.rendezvousReceived
	}
	return g
}
