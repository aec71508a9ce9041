package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A step is one recorded call of a view's method.
type step struct {
	action      action
	peer        int // a rank of the team
	offset      int // into the packed form of the buffer that is packed or unpacked
	op          *reduce.Op
	dst, src    datatype.Buffer
	rightSource datatype.Buffer // combine only; src is then the left operand
}

type action uint8

const (
	sendStep action = iota
	receiveStep
	waitStep
	copyStep
	packStep
	unpackStep
	combineStep
)

// playback is the part of a schedule that only the non-blocking forms use.
type playback struct {
	request   *p2p.Request // the program's; nil in a blocking call and when idle
	task      p2p.Task
	floatMode reduce.FloatMode // of the thread that started the collective
	steps     []step           // of the current pass
	played    int              // how many of them are done
	pass      int              // the next to record
	more      bool             // whether there is one
	advancing bool             // advance is running, perhaps in user code without the lock
}

func (p *playback) recording() bool { return p.request != nil }

func (p *playback) record(st step) { p.steps = append(p.steps, st) }

// start begins the collective. When it is over, r is completed and s released.
func (s *schedule) start(r *p2p.Request) {
	s.engine.Begin(r)
	s.request, s.task.For, s.pass, s.more = r, r, 0, true
	if s.call.Op != nil {
		s.floatMode = reduce.CurrentFloatMode()
	}
	if s.engine.Revoked(s.team.context) {
		s.abandon(p2p.ErrRevoked())
	}
	s.advance()
}

// advance plays steps until one has to wait. A call with nothing to do is harmless.
func (s *schedule) advance() {
	if !s.recording() || s.advancing {
		return
	}
	s.advancing = true
	finished := s.playPasses()
	s.advancing = false
	if !finished {
		return
	}
	r := s.request
	r.Status.Err = s.err
	s.request, s.task.For = nil, nil
	s.engine.Complete(r)
	s.runner.release(s)
}

func (s *schedule) playPasses() (finished bool) {
	for {
		for ; s.played < len(s.steps); s.played++ {
			if !s.play(&s.steps[s.played]) {
				return false
			}
		}
		if !s.retireDownTo(0) {
			return false
		}
		clear(s.steps)
		s.steps, s.played = s.steps[:0], 0
		if !s.more || s.abandoned {
			return true
		}
		s.more = s.algorithm(&s.view, &s.call, s.pass)
		s.pass++
	}
}

// play performs st, or returns false having made sure that advance will be called again.
func (s *schedule) play(st *step) bool {
	switch st.action {
	case sendStep:
		if !s.retireDownTo(s.room()) {
			return false
		}
		s.postSend(st.peer, st.src)
	case receiveStep:
		if !s.retireDownTo(s.room()) {
			return false
		}
		s.postReceive(st.peer, st.dst)
	case waitStep:
		return s.retireDownTo(0)
	case copyStep:
		datatype.Copy(st.dst, st.src)
	case packStep:
		packed, _ := st.dst.Contiguous()
		st.src.Pack(packed, st.offset)
	case unpackStep:
		packed, _ := st.src.Contiguous()
		st.dst.Unpack(packed, st.offset)
	case combineStep:
		return s.playCombine(st)
	}
	return true
}

func (s *schedule) playCombine(st *step) bool {
	switch {
	case !st.op.User():
		s.floatMode.Run(func() { st.op.Apply(st.dst, st.src, st.rightSource) })
	case s.engine.InAsyncProgress():
		s.engine.Postpone(&s.task)
		return false
	default:
		s.apply(st.op, st.dst, st.src, st.rightSource)
	}
	return true
}
