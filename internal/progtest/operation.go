package progtest

import (
	"fmt"
	"slices"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A requestKind is the call that made a request, and whatever else gives it a path of its own.
type requestKind string

const (
	isend              requestKind = "Isend"
	issend             requestKind = "Issend"
	ibsend             requestKind = "Ibsend"
	isendToSelf        requestKind = "Isend to self"
	isendCancelled     requestKind = "Isend, cancelled"
	isendNull          requestKind = "send to MPI_PROC_NULL"
	irecv              requestKind = "Irecv"
	irecvAnySource     requestKind = "Irecv from any source"
	irecvTruncated     requestKind = "Irecv, truncated"
	irecvCancelled     requestKind = "Irecv, cancelled"
	irecvNull          requestKind = "receive from MPI_PROC_NULL"
	imrecv             requestKind = "Imrecv"
	isendrecv          requestKind = "Isendrecv"
	isendrecvReplace   requestKind = "Isendrecv_replace"
	bufferIflush       requestKind = "Buffer_iflush"
	sendInit           requestKind = "Send_init"
	ssendInit          requestKind = "Ssend_init"
	bsendInit          requestKind = "Bsend_init"
	recvInit           requestKind = "Recv_init"
	psendInit          requestKind = "Psend_init"
	precvInit          requestKind = "Precv_init"
	icollective        requestKind = "non-blocking collective"
	icollectiveUser    requestKind = "non-blocking collective with a user's operation"
	collectiveInit     requestKind = "persistent collective"
	collectiveInitUser requestKind = "persistent collective with a user's operation"
	commIdup           requestKind = "Comm_idup"
	grequest           requestKind = "Grequest_start"
	rput               requestKind = "Rput"
	rget               requestKind = "Rget"
	raccumulate        requestKind = "Raccumulate"
	rgetAccumulate     requestKind = "Rget_accumulate"
	fileIwrite         requestKind = "File_iwrite"
	fileIread          requestKind = "File_iread"
)

var requestKinds = []requestKind{
	isend, issend, ibsend, isendToSelf, isendCancelled, isendNull, irecv, irecvAnySource, irecvTruncated, irecvCancelled, irecvNull,
	imrecv, isendrecv, isendrecvReplace, bufferIflush, sendInit, ssendInit, bsendInit, recvInit, psendInit, precvInit,
	icollective, icollectiveUser, collectiveInit, collectiveInitUser, commIdup, grequest,
	rput, rget, raccumulate, rgetAccumulate, fileIwrite, fileIread,
}

// An operation is a request, and what must hold when it completes.
type operation struct {
	kind    requestKind
	request comm.Request
	step    int

	// want is its status, of which only the class of the error counts. If the outcome is open,
	// as for a wildcard, learn is given the status instead.
	want   comm.Status
	learn  func(comm.Status)
	verify func() // checks the buffers, and wipes those of a send

	release      func() // what the rank itself has yet to do before it can complete
	persistent   bool
	runsUserCode bool // so it makes no progress while the rank computes
	done         bool
}

func (op *operation) String() string { return fmt.Sprintf("%s of step %d", op.kind, op.step) }

var emptyStatus = comm.Status{Source: comm.AnySource, Tag: comm.AnyTag}

// started takes note of a request, which is completed some time later.
func (p *player) started(op *operation) *operation {
	op.step = p.now.step
	p.open = append(p.open, op)
	return op
}

// maybeFinish is for an operation that needs nothing more from this rank.
func (p *player) maybeFinish(op *operation) {
	if p.oneIn(3) {
		p.finish(op)
	}
}

// finish completes operations, in calls that may be given others of earlier steps too.
func (p *player) finish(ops ...*operation) {
	ops = slices.DeleteFunc(slices.Clone(ops), func(op *operation) bool { return op == nil || op.done })
	if len(ops) == 0 {
		return
	}
	earlier := p.openWhere(func(op *operation) bool { return op.step < p.now.step && !slices.Contains(ops, op) })
	p.complete(ops, p.sample(earlier, pick(p.chance, 0, 0, 1, 5)))
}

// newSlot returns the place where each rank keeps the latest round of something that lasts.
func (g *generator) newSlot() int {
	g.slots++
	return g.slots - 1
}

// nextRound completes the last round of a persistent request, or else makes the request.
// The caller starts it.
func (p *player) nextRound(slot int, op *operation, create func() (comm.Request, error)) *operation {
	if last := p.lasting[slot]; last != nil {
		p.finish(last)
		op.request = last.request
	} else {
		op.request = must(create())
	}
	op.persistent, p.lasting[slot] = true, op
	return op
}

// conclude checks an operation that is said to be complete. Its status is nil if it was ignored.
func (p *player) conclude(op *operation, status *comm.Status) {
	if op.learn != nil {
		op.learn(*status)
	} else if status != nil && !sameStatus(*status, op.want) {
		p.failf("%v has the status %+v, want %+v", op, *status, op.want)
	}
	if op.verify != nil {
		op.verify()
	}
	op.done = true
}

// returned checks a blocking call as if it were the operation.
func (p *player) returned(op *operation, status comm.Status, err error) {
	op.step, status.Err = p.now.step, err
	p.conclude(op, &status)
}

func sameStatus(a, b comm.Status) bool {
	return a.Source == b.Source && a.Tag == b.Tag && a.Size == b.Size && mpierr.ClassOf(a.Err) == mpierr.ClassOf(b.Err)
}

// generalized starts a request that the rank completes itself, at the last moment.
func (g *generator) generalized() {
	g.on(g.IntN(g.config.Ranks), func(p *player) {
		request, complete := p.startGeneralized()
		p.started(&operation{kind: grequest, request: request, want: emptyStatus, release: complete})
	})
}

// noWork is behind a generalized request that stands for nothing.
type noWork struct{}

func (noWork) Query() comm.Status { return emptyStatus }
func (noWork) Cancel(bool) error  { return nil }
func (noWork) Free() error        { return nil }

func (p *player) startGeneralized() (request comm.Request, complete func()) {
	kept := p.process.StartGeneralized(noWork{})
	return kept, func() { p.check(kept.Complete()) }
}
