package progtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/rma"
)

// A player is one rank's part of a program, and its state while it plays.
type player struct {
	*Program
	chance   // for the choices that no other rank needs to know
	rank     int
	script   []action
	mostOpen int // requests that may stay open from one step to the next

	process *comm.Process
	compute func(time.Duration)
	now     action
	comms   []ownCommunicator
	lasting []*operation // by slot, the latest round; then the persistent requests that served once
	open    []*operation
	atEnd   []func()
	bulky   []*message // buffered, and too long to leave before their receives
	window  *rma.Window
	file    *file.File

	inCall    completionCall
	inCallFor []*operation
	completed map[pair]bool
	finished  bool
	err       error
}

// Play plays a process's part, and leaves it ready to finalize. compute passes time outside MPI.
func (p *Program) Play(process *comm.Process, compute func(time.Duration)) {
	pl := p.players[process.ID()]
	pl.process, pl.compute, pl.lasting, pl.completed = process, compute, make([]*operation, p.slots), map[pair]bool{}
	pl.play()
	pl.finished = true
}

func (p *player) play() {
	p.now = action{step: -1, name: "start"}
	p.check(p.process.SendBuffer().Attach(comm.Attachment{Automatic: true}))
	p.makeCommunicators()
	closeWindow, closeFile := p.openWindow(), p.openFile()
	for i, a := range p.script {
		p.now = a
		if a.do(p); i+1 == len(p.script) || p.script[i+1].step != a.step {
			p.endStep()
		}
	}
	p.now = action{step: p.config.Steps, name: "end"}
	p.finish(p.open...)
	for _, f := range p.atEnd {
		f()
	}
	for _, op := range p.lasting {
		if op != nil && op.persistent {
			p.check(op.request.Free())
		}
	}
	closeWindow()
	closeFile()
	p.process.SendBuffer().Detach()
	p.check(p.process.World().Barrier())
	for _, c := range p.comms[1:] {
		if c.Comm != nil {
			p.check(c.Free())
		}
	}
}

// endStep completes some open requests, and so many that no more than mostOpen are left.
func (p *player) endStep() {
	for len(p.open) > p.mostOpen || len(p.open) > 0 && p.oneIn(4) {
		p.complete(nil, p.sample(p.open, 1+p.IntN(len(p.open))))
	}
}

func (p *player) sample(ops []*operation, n int) []*operation {
	ops = slices.Clone(ops)
	p.Shuffle(len(ops), func(i, j int) { ops[i], ops[j] = ops[j], ops[i] })
	return ops[:min(n, len(ops))]
}

func (p *player) openWhere(chosen func(*operation) bool) []*operation {
	return slices.DeleteFunc(slices.Clone(p.open), func(op *operation) bool { return !chosen(op) })
}

// polls decides whether to poll, where a blocking call would do as well.
func (p *player) polls() bool { return !p.config.Blocking && p.oneIn(2) && (!p.calm || p.oneIn(4)) }

func (p *player) place() string {
	return fmt.Sprintf("rank %d, step %d (%s)", p.rank, p.now.step, p.now.name)
}

func (p *player) doing() string {
	if p.inCallFor == nil {
		return fmt.Sprintf("the step's own calls, with %v open", p.open)
	}
	return fmt.Sprintf("%s for %v", p.inCall.name, p.inCallFor)
}

func (p *player) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s: %s", p.place(), fmt.Sprintf(format, args...))
	}
}

func (p *player) check(err error) {
	if err != nil {
		p.failf("%v", err)
	}
}

// must is for the calls without whose result a rank can't go on.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
