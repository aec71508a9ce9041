package p2p

import "github.com/highball-mpi/highball/internal/transport"

// credit counts the unexpected data that a pair of processes may hold for each other. All four
// counts run from the start of the job and only grow, so an update that is late or repeated
// does no harm.
type credit struct {
	spent   uint64 // charged for what we sent
	limit   uint64 // how far spent may go
	freed   uint64 // charged for what the peer sent and we no longer hold
	renewAt uint64 // the value of freed at which the peer is owed a new limit
}

// MessageCharge is what a message costs in credit beyond its bytes: the record that holds it.
const MessageCharge = 192

func charge(size int) uint64 { return uint64(size) + MessageCharge }

func (p *peer) hasCredit(size int) bool {
	return p.credit.spent+charge(size) <= p.credit.limit
}

// free notes that a message from the peer no longer takes up room here, and reports whether that
// peer is now owed a new limit.
func (c *credit) free(size int) bool {
	c.freed += charge(size)
	return c.freed >= c.renewAt
}

func (e *Engine) oweCredit(p *peer) {
	p.owesCredit = true
	e.markBusy(p)
}

// renewCredit tells p its limit as of now. The frame itself costs no credit.
func (p *peer) renewCredit() bool {
	if !p.signal(transport.Header{Kind: frameCredit, Word: p.credit.freed + uint64(p.share)}) {
		return false
	}
	p.owesCredit = false
	p.planRenewal()
	return true
}

func (p *peer) planRenewal() { p.credit.renewAt = p.credit.freed + uint64(p.share/4) + 1 }

// growShare answers a peer that lacked the credit for a message of this size.
func (e *Engine) growShare(p *peer, size int) {
	b := &e.budget
	// Half of what is left at most, so that the first peer to ask does not take it all.
	left := min(b.limit/4*3, b.limit-b.reserveUsed) - b.granted
	if more := min(max(p.share, 4*int(charge(size))), left/2); more >= int(charge(size)) {
		p.share += more
		b.granted += more
		e.oweCredit(p)
	}
}
