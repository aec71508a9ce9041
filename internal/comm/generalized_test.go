package comm_test

import (
	"errors"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A chore notes its callbacks: q, f, and c or C for a cancel before or after completion. Each
// takes the engine's lock, as a program's may.
type chore struct {
	world    *comm.Comm
	calls    string
	queryErr error
}

func (c *chore) note(call string) error {
	c.calls += call
	_, _, err := c.world.Iprobe(0, 99)
	return err
}

func (c *chore) Query() comm.Status {
	check(c.note("q"))
	return comm.Status{Tag: 4, Size: 7, Err: c.queryErr}
}

func (c *chore) Free() error { return c.note("f") }

func (c *chore) Cancel(complete bool) error {
	return c.note(map[bool]string{false: "c", true: "C"}[complete])
}

func TestEveryCompletionCallQueriesAndFreesAGeneralizedRequest(t *testing.T) {
	type requests = []comm.Request
	type statuses = []comm.Status
	for name, c := range map[string]struct {
		complete func(requests, statuses) error
		calls    string
	}{
		"Wait":     {func(r requests, s statuses) (err error) { s[0], err = r[0].Wait(); return }, "qf"},
		"Test":     {func(r requests, s statuses) (err error) { s[0], _, err = r[0].Test(); return }, "qf"},
		"Peek":     {func(r requests, s statuses) (err error) { s[0], _, err = r[0].Peek(); return }, "q"},
		"WaitAny":  {func(r requests, s statuses) (err error) { _, s[0], err = comm.WaitAny(r); return }, "qf"},
		"WaitAll":  {func(r requests, s statuses) error { return comm.WaitAll(r, into(s)) }, "qf"},
		"PeekAll":  {func(r requests, s statuses) (err error) { _, err = comm.Peeking.All(comm.ArrayOf(r), into(s)); return }, "q"},
		"WaitSome": {func(r requests, s statuses) (err error) { _, err = comm.Waiting.Some(comm.ArrayOf(r), into(s)); return }, "qf"},
	} {
		for _, queryErr := range []error{nil, mpierr.IO} {
			simulate(t, 1, func(world *comm.Comm) {
				work := &chore{world: world, queryErr: queryErr}
				r, s := requests{world.Process().StartGeneralized(work)}, make(statuses, 1)
				check(r[0].Complete())
				equal(t, name+" has the query's error", errors.Is(c.complete(r, s), queryErr), true)
				equal(t, name+"'s status", s[0], comm.Status{Tag: 4, Size: 7, Err: queryErr})
				equal(t, name+"'s callbacks", work.calls, c.calls)
				equal(t, name+" makes it null", r[0].IsNull(), c.calls == "qf")
			})
		}
	}
}

func TestTheLaterOfFreeAndCompleteEndsAGeneralizedRequest(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		work := &chore{world: world}
		r := world.Process().StartGeneralized(work)
		kept, stale := r, r
		check(errors.Join(r.Cancel(), r.Free()))
		equal(t, "callbacks", work.calls, "c")
		check(kept.Complete())
		equal(t, "callbacks", work.calls, "cf")
		refused(t, stale.Complete(), mpierr.Request, "has ended")

		r = world.Process().StartGeneralized(work)
		check(r.Complete())
		refused(t, r.Complete(), mpierr.Request, "already complete")
		check(errors.Join(r.Cancel(), r.Free()))
		equal(t, "callbacks", work.calls, "cfCf")

		r = must(world.RecvInit(ints(nil), comm.ProcNull, 0)) // in the same storage
		refused(t, r.Complete(), mpierr.Request, "MPI_Grequest_start")
	})
}
