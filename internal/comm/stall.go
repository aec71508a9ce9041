package comm

import "github.com/highball-mpi/highball/internal/p2p"

// describeAny lists the requests of a wait that any one of them ends.
func describeAny(s *p2p.Stall, requests []Request) {
	for i := range requests {
		if r := &requests[i]; r.pending() {
			s.Requests = append(s.Requests, &r.op.Request)
		}
	}
}

// describeAll lists the requests of a wait for all of them.
func describeAll(s *p2p.Stall, requests []Request) {
	for i := range requests {
		if requests[i].pending() {
			describeAny(s, requests[i:i+1])
			requests[i].op.process.describeLater(s, requests[i+1:])
			return
		}
	}
}

// lookAhead bounds the requests that a stall looks at, since a long list may stall at each of them.
const lookAhead = 4096

// describeLater lists the requests that a call will wait for next.
func (p *Process) describeLater(s *p2p.Stall, requests []Request) {
	for i := range min(len(requests), lookAhead) {
		if r := &requests[i]; r.op != nil && r.op.process == p && r.pending() {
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
