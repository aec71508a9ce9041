package comm

import (
	"iter"
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

type partitionSender struct {
	*channel
	running   bool
	ready     []bool
	unready   int
	readiness p2p.Request // pending while a partition is not ready, so that a deadlock report blames this process

	queue  []run // ready, and not yet sent
	flying []*outgoingRun
	spare  *outgoingRun
}

type outgoingRun struct {
	run          run
	notice, data p2p.Request
}

func (s *partitionSender) start(op *operation) error {
	e := op.process.engine
	e.Begin(&op.Request)
	clear(s.ready)
	if s.running, s.unready = true, s.partitions; s.unready > 0 {
		s.readiness.Task = &p2p.Task{Advance: func() {}, For: &op.Request}
		e.Receive(&s.readiness, e.Self(), s.envelope(readinessPart), datatype.Bytes(nil))
	}
	s.advance()
	return nil
}

func (s *partitionSender) stopWaiting() {
	if s.readiness.Task != nil {
		s.readiness.Task = nil
		s.op.process.engine.Cancel(&s.readiness)
	}
}

// Ready says that partitions of an active send may go. If it fails, none of them is marked.
// Any thread may call it.
func (r Request) Ready(partitions iter.Seq[int]) error {
	if r.op == nil {
		return errNullRequest()
	}
	e := r.op.process.engine
	e.Lock()
	defer e.Unlock()
	ch, err := r.channelOf(true)
	if err == nil {
		err = ch.sender.mark(partitions)
	}
	return r.Blame(err)
}

func (s *partitionSender) mark(partitions iter.Seq[int]) error {
	if !s.op.active {
		return mpierr.New(mpierr.Request, "the request is not active: call MPI_Start first")
	}
	marked := 0
	for partition := range partitions {
		err := s.checkPartition(partition)
		if err == nil && s.ready[partition] {
			err = mpierr.New(mpierr.Arg, "partition %d has already been marked as ready", partition)
		}
		if err != nil {
			s.unmark(partitions, marked)
			return err
		}
		s.ready[partition] = true
		marked++
	}
	for partition := range partitions {
		s.enqueue(partition)
	}
	if s.unready -= marked; s.unready == 0 {
		s.stopWaiting()
	}
	s.advance()
	return nil
}

func (s *partitionSender) unmark(partitions iter.Seq[int], count int) {
	for partition := range partitions {
		if count--; count < 0 {
			return
		}
		s.ready[partition] = false
	}
}

func (s *partitionSender) enqueue(partition int) {
	if s.peer == ProcNull {
		return
	}
	if len(s.queue) > 0 {
		if last := &s.queue[len(s.queue)-1]; last.First+last.Count == partition && (last.Count+1)*s.opening.Each <= maxRunBytes {
			last.Count++
			return
		}
	}
	s.queue = append(s.queue, run{partition, 1})
}

// landed reports whether a run is done with, and notes how it went.
func (s *partitionSender) landed(o *outgoingRun) bool {
	if !o.notice.Done() || !o.data.Done() {
		return false
	}
	s.note(&o.notice)
	s.note(&o.data)
	return true
}

func (s *partitionSender) advance() {
	e, each := s.op.process.engine, s.buf.Count/max(s.partitions, 1)
	if s.comm.Revoked() {
		s.failure, s.unready, s.queue = p2p.ErrRevoked(), 0, nil
		s.stopWaiting()
	}
	s.flying = slices.DeleteFunc(s.flying, s.landed)
	for ; len(s.queue) > 0 && len(s.flying) < maxRuns; s.queue = s.queue[1:] {
		if s.spare == nil {
			s.spare = new(outgoingRun)
			s.spare.notice.Task, s.spare.data.Task = &s.task, &s.task
		}
		o := s.spare
		o.run = s.queue[0]
		e.Send(&o.notice, s.peer, s.envelope(noticePart), bytesOf(&o.run), p2p.Standard)
		e.Send(&o.data, s.peer, s.envelope(dataPart), s.buf.Slice(o.run.First*each, o.run.Count*each), p2p.Standard)
		if !s.landed(o) {
			s.flying, s.spare = append(s.flying, o), nil
		}
	}
	if s.running && s.unready+len(s.queue)+len(s.flying) == 0 {
		s.running = false
		status := emptyStatus()
		status.Err = s.failure
		s.op.finish(status)
	}
}
