package progtest

import (
	"sync/atomic"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/rma"
)

// In these steps one rank does not wait for its requests, until another has completed its own.

func (g *generator) senderAway() {
	r := g.route()
	messages := g.burst(r)
	g.sendAll(messages, false)
	g.receiveAll(messages, true)
	g.awayUntilDone(r.sender(), r.receiver())
}

func (g *generator) receiverAway() {
	r := g.route()
	messages := g.burst(r)
	g.receiveAll(messages, false)
	g.sendAll(messages, true)
	g.awayUntilDone(r.receiver(), r.sender())
}

// finishAll has a rank complete all its requests, and then set the flag that is returned.
func (g *generator) finishAll(rank int) *atomic.Bool {
	done := new(atomic.Bool)
	g.on(rank, func(p *player) {
		p.finish(p.open...)
		done.Store(true)
	})
	return done
}

// awayUntilDone keeps a rank out of MPI.
func (g *generator) awayUntilDone(away, active int) {
	done := g.finishAll(active)
	g.on(away, func(p *player) {
		p.finish(p.openWhere(func(op *operation) bool { return op.runsUserCode })...)
		for !done.Load() {
			p.compute(10 * time.Millisecond)
		}
	})
}

// pollElsewhere has a rank poll for something else, which must move even a user's operation along.
func (g *generator) pollElsewhere() {
	c := g.communicator()
	reduction := g.newCollective(c)
	reduction.kind, reduction.user = coll.Allreduce, true
	if g.config.Windows && g.regions == nil {
		g.windowRegion()
	}
	g.nonBlockingCollective(reduction)
	done, tag := g.finishAll(pick(g.chance, c.members...)), g.uniqueTag()
	g.on(pick(g.chance, c.members...), func(p *player) {
		pending, complete := p.startGeneralized()
		polls := []func() error{
			func() error { _, _, err := p.process.World().Iprobe(comm.AnySource, tag); return err },
			func() error { _, err := p.process.Self().Improbe(0, tag); return err },
			func() error { _, _, err := pending.Test(); return err },
			func() error { _, err := comm.Peeking.All(comm.ArrayOf([]comm.Request{pending}), nil); return err },
		}
		if p.window != nil {
			get := &rma.Accumulation{Op: reduce.NoOp, Result: wordBuffer(make([]uint64, 1), 1),
				Target: rma.Place{Rank: p.rank, Count: 1, Type: datatype.Uint64}}
			polls = append(polls, p.window.Sync, func() error { return p.window.FlushAll(true) }, func() error { return p.window.Accumulate(get, nil) })
		}
		for poll := pick(p.chance, polls...); !done.Load(); p.compute(100 * time.Microsecond) {
			p.check(poll())
		}
		complete()
		p.check(pending.Free())
	})
}
