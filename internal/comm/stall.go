package comm

import "github.com/highball-mpi/highball/internal/p2p"

// describe lists the request of a wait for it alone.
func (r Request) describe(s *p2p.Stall) {
	if r.pending() {
		s.Requests = append(s.Requests, &r.op.Request)
	}
}

// describeAny lists the requests of a wait that any one of them ends.
func (a Array) describeAny(s *p2p.Stall) {
	for i := range a.length {
		a.at(i).describe(s)
	}
}

// describeAll lists the requests of a wait for all of them from some index on.
func (a Array) describeAll(s *p2p.Stall, p *Process, from int) {
	if r, i, _ := a.scan(p, from, hasPending); r.op != nil {
		r.describe(s)
		a.describeLater(s, i+1)
	}
}

// describeLater lists the requests that a call will wait for next.
func (a Array) describeLater(s *p2p.Stall, from int) {
	const lookAhead = 4096 // a long array may stall at each of its requests
	for i := from; i < min(a.length, from+lookAhead); i++ {
		if r := a.at(i); r.pending() {
			s.Also = append(s.Also, &r.op.Request)
		}
	}
}

func (c *Comm) describeProbe(s *p2p.Stall, source, tag int) {
	s.Probes = append(s.Probes, c.envelope(source, tag).Need(c.sender(source)))
}

// AwaitsReadiness reports whether a receive only stands for a partitioned send's wait for MPI_Pready.
func (p *Process) AwaitsReadiness(env p2p.Envelope) bool {
	return env.Source == readinessPart && p.channels.byContext[env.Context^partitionOffset] != nil
}

// Finalizing reports whether the process has sent all that it ever will, and only waits for the
// others to finalize. The lock is held.
func (p *Process) Finalizing() bool { return p.finalizing }
