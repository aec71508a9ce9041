package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
)

// An algorithm takes the steps of one pass of a collective, and says whether another follows.
// Passes count from zero, and every transfer of one is complete before the next begins.
type algorithm func(v *view, c *Call, pass int) (more bool)

// A schedule is one collective in progress on one rank.
type schedule struct {
	runner *Runner
	engine *p2p.Engine
	team   *Team
	callID
	call      Call
	phase     Call // within the local group, while a call between two groups takes its steps
	algorithm algorithm
	view      view
	node      *nodeGroup // for the phases inside a group, in a blocking call
	err       error      // the first
	abandoned bool       // another rank is in another call, so no more steps are taken

	tunedGrain int      // the chunk of a pipelined broadcast, from its first pass on
	tier       struct { // the arguments of a reduction in one tier, while it takes its steps
		view view
		call Call
	}
	scratchSpace
	playback

	// The open transfers, oldest first, are requests[oldest:oldest+open], wrapping round. Each is
	// made when first needed: most collectives need few, and thousands may be open.
	oldest, open uint
	openLimit    int // the runner's, unless the algorithm lowers it
	requests     [maxOpen]*p2p.Request
	due          [maxOpen]int // the bytes that each receive must bring, if it is of an operand; else 0
}

func newSchedule(r *Runner) *schedule {
	s := &schedule{runner: r, engine: r.engine}
	s.view.schedule = s
	s.task.Advance = s.advance
	s.task.Unattended = true
	return s
}

// run performs the collective, blocking at each wait, and releases s.
func (s *schedule) run() error {
	for pass, more := 0, true; more && !s.abandoned; pass++ {
		more = s.algorithm(&s.view, &s.call, pass)
		s.waitDownTo(0)
	}
	err := s.err
	s.runner.release(s)
	return err
}

// fail notes an error. The collective goes on, since the other ranks depend on this one.
func (s *schedule) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// abandon ends a collective in which another rank is not taking part. To go on would be to wait
// for ever, or to hand others a wrong result.
func (s *schedule) abandon(err error) {
	if s.abandoned {
		return
	}
	s.err, s.abandoned = err, true
	for i := range s.open {
		s.engine.Cancel(s.requests[(s.oldest+i)%maxOpen])
	}
}

// postSend starts a send to a rank of the team. Fewer than openLimit transfers must be open.
func (s *schedule) postSend(to int, b datatype.Buffer) {
	if s.abandoned {
		return
	}
	process := s.team.roster.process(to)
	envelope := p2p.Envelope{Context: s.team.context, Source: s.team.source(s.team.rank), Tag: s.tag}
	if !s.engine.TrySendSigned(process, envelope, p2p.Signature(s.signature), b) {
		s.engine.Send(s.openRequest(0), process, envelope, b, p2p.Standard)
	}
}

// postReceive starts a receive from a rank of the team. Fewer than openLimit transfers must be open.
func (s *schedule) postReceive(from int, b datatype.Buffer) {
	if s.abandoned {
		return
	}
	due := 0
	if s.signature.kind().Reduces() {
		due = b.Size()
	}
	envelope := p2p.Envelope{Context: s.team.context, Source: s.team.source(int32(from)), Tag: s.tag}
	s.engine.Receive(s.openRequest(due), s.team.roster.process(from), envelope, b)
}

func (s *schedule) openRequest(due int) *p2p.Request {
	i := (s.oldest + s.open) % maxOpen
	r := s.requests[i]
	if r == nil {
		r = new(p2p.Request)
		s.requests[i] = r
	}
	s.open++
	r.Task, r.Signature, s.due[i] = nil, p2p.Signature(s.signature), due
	if s.recording() {
		r.Task = &s.task
	}
	return r
}

// room is the most transfers that may be open when another is posted.
func (s *schedule) room() uint { return uint(s.openLimit) - 1 }

// retireDownTo retires completed transfers, oldest first, and reports whether at most n are left.
func (s *schedule) retireDownTo(n uint) bool {
	for ; s.open > n; s.open-- {
		r := s.requests[s.oldest]
		if !r.Done() {
			return false
		}
		if r.Status.Err != nil || r.Status.Size < s.due[s.oldest] {
			s.failTransfer(&r.Status, s.due[s.oldest])
		}
		s.oldest = (s.oldest + 1) % maxOpen
	}
	if s.open == 0 {
		s.oldest = 0 // so that small collectives keep to the same few cache lines
	}
	return true
}

func (s *schedule) failTransfer(status *p2p.Status, due int) {
	switch err := status.Err.(type) {
	case p2p.SignatureMismatch:
		theirs, ours := side{int(status.Source), Signature(err.Signature)}, side{int(s.team.source(s.team.rank)), s.signature}
		s.abandon(s.runner.errMismatch(s.team.context, s.tag, theirs, ours))
	case nil:
		s.fail(errShort(int(status.Source), status.Size, due))
	default:
		if s.fail(err); s.engine.Revoked(s.team.context) {
			s.abandon(p2p.ErrRevoked())
		}
	}
}

// waitDownTo blocks until at most n transfers are open.
func (s *schedule) waitDownTo(n uint) {
	for s.open > n && !s.retireDownTo(n) {
		s.engine.Wait(s.requests[s.oldest])
	}
}

// apply sets dst to left op right. A user's function may call MPI, so it runs without the lock.
func (s *schedule) apply(op *reduce.Op, dst, left, right datatype.Buffer) {
	if s.abandoned { // an operand may never have come
		return
	}
	if !op.User() {
		op.Apply(dst, left, right)
		return
	}
	s.engine.Unlock()
	op.Apply(dst, left, right)
	s.engine.Lock() // not deferred: no caller would unlock again after a panic
}
