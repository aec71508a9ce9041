package comm_test

import (
	"context"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/reduce"
)

func wasRevoked(t *testing.T, what string, err error) {
	t.Helper()
	equal(t, what, mpierr.ClassOf(err), mpierr.Revoked)
}

func waitFor(r comm.Request, err error) error {
	check(err) // starting never fails for a revocation
	return failure(r.Wait())
}

func waitForStart(r comm.Request, err error) error {
	check(err)
	return waitFor(r, r.Start())
}

func sum(values []int) *coll.Call {
	return &coll.Call{Kind: coll.Allreduce, Op: reduce.Sum, InPlace: true, Receive: ints(values)}
}

// recovers checks that c can be replaced, and that it leaves nothing in the engine.
func recovers(t *testing.T, world, c *comm.Comm) {
	t.Helper()
	equal(t, "revoked", c.Revoked(), true)
	flag := ^int32(1 << c.Rank())
	check(c.Agree(&flag))
	equal(t, "the agreement", flag, -1<<c.Senders().Size())
	flag = 5
	check(waitFor(c.Iagree(&flag)))
	equal(t, "the second agreement", flag, 5)
	fresh := must(c.Shrink())
	equal(t, "the likeness", fresh.Compare(c), group.Congruent)
	check(c.Free())
	check(fresh.Barrier())

	p, e := world.Process(), world.Engine()
	check(world.Barrier())
	for process := range world.Size() {
		if process != p.ID() {
			p.Reach(process)
		}
	}
	check(world.Barrier())
	e.Lock()
	defer e.Unlock()
	for env := range e.View().Unreceived {
		if e.Revoked(env.Context) {
			t.Errorf("a message is left with the envelope %v", env)
		}
	}
	equal(t, "the posted receives", e.View().Gauges().Posted, 0)
}

func TestRevokingEndsEveryKindOfCall(t *testing.T) {
	// Rank 0 makes none of them, so none can complete.
	for name, call := range map[string]func(c *comm.Comm) error{
		"receive":    func(c *comm.Comm) error { return failure(c.Recv(ints(nil), comm.AnySource, 0)) },
		"irecv":      func(c *comm.Comm) error { return waitFor(c.Irecv(ints(nil), 0, 0)) },
		"ssend":      func(c *comm.Comm) error { return c.Send(ints(nil), 0, 0, comm.Synchronous) },
		"long isend": func(c *comm.Comm) error { return waitFor(c.Isend(ints(make([]int, 1<<14)), 0, 0, comm.Standard)) },
		"to self":    func(c *comm.Comm) error { return c.Send(ints(nil), c.Rank(), 1, comm.Synchronous) },
		"sendrecv":   func(c *comm.Comm) error { return failure(c.Sendrecv(ints(nil), 0, 0, ints(nil), 0, 0)) },
		"isendrecv":  func(c *comm.Comm) error { return waitFor(c.Isendrecv(ints(nil), 0, 0, ints(nil), 0, 0)) },
		"probe":      func(c *comm.Comm) error { return failure(c.Probe(context.Background(), 0, 0)) },
		"mprobe":     func(c *comm.Comm) error { return failure(c.Mprobe(context.Background(), 0, 0)) },
		"persistent": func(c *comm.Comm) error { return waitForStart(c.RecvInit(ints(nil), 0, 0)) },
		"psend":      func(c *comm.Comm) error { return waitForStart(c.PsendInit(ints(make([]int, 2)), 2, 0, 0)) },
		"precv":      func(c *comm.Comm) error { return waitForStart(c.PrecvInit(ints(make([]int, 2)), 2, 0, 0)) },
		"barrier":    (*comm.Comm).Barrier,
		"iallreduce": func(c *comm.Comm) error { return waitFor(c.Icollective(sum([]int{1}))) },
		"split":      func(c *comm.Comm) error { return failure(c.Split(0, 0)) },
		"idup": func(c *comm.Comm) error {
			dup, r, err := c.Idup()
			err = waitFor(r, err)
			check(dup.Free())
			return err
		},
		"create": func(c *comm.Comm) error { return failure(c.Create(c.Group())) },
		"flood": func(c *comm.Comm) (err error) {
			for err == nil {
				err = c.Send(ints(make([]int, 200)), 0, 0, comm.Standard)
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 3, func(world *comm.Comm) {
				c := must(world.Dup())
				if c.Rank() == 0 {
					check(c.Revoke())
				} else {
					wasRevoked(t, "the pending call", call(c))
				}
				wasRevoked(t, "a later call", call(c))
				recovers(t, world, c)
			})
		})
	}
}

func TestACollectiveThatARevocationCutsShortIsRightOrFails(t *testing.T) {
	for _, calls := range []int{0, 7, 8, 12} { // around the setting up of shared memory
		for _, length := range []int{1, 5000} {
			simulate(t, 4, func(world *comm.Comm) {
				c := must(world.Dup())
				for made := 0; ; made++ {
					if made == calls && c.Rank() == 2 {
						check(c.Revoke())
					}
					values := slices.Repeat([]int{made}, length)
					if err := c.Collective(sum(values)); err != nil {
						wasRevoked(t, "the sum", err)
						break
					}
					equal(t, "the least sum", slices.Min(values), 4*made)
					equal(t, "the greatest sum", slices.Max(values), 4*made)
				}
				recovers(t, world, c)
			})
		}
	}
}

func TestRevokingEndsAPartitionedTransferThatHasBegun(t *testing.T) {
	simulate(t, 3, func(world *comm.Comm) {
		c := must(world.Dup())
		var r comm.Request
		switch data := ints(make([]int, 1<<15)); c.Rank() {
		case 0:
			r = must(c.PsendInit(data, 2, 1, 0))
			check(r.Start())
			check(r.Ready(slices.Values([]int{0})))
		case 1:
			r = must(c.PrecvInit(data, 2, 0, 0))
			check(r.Start())
		}
		if check(world.Barrier()); c.Rank() == 2 {
			check(c.Revoke())
		} else {
			wasRevoked(t, "the transfer", waitFor(r, nil))
			wasRevoked(t, "the next round", waitForStart(r, nil))
		}
		recovers(t, world, c)
	})
}

func TestRevokingReachesBothGroupsAndNoOtherCommunicator(t *testing.T) {
	simulate(t, 5, func(world *comm.Comm) {
		side := world.Rank() % 2
		across := must(must(world.Split(side, 0)).CreateIntercomm(0, world, 1-side, 0))
		c, got := must(across.Dup()), []int{0}
		bystander := must(world.Irecv(ints(got), (world.Rank()+1)%5, 0))
		if world.Rank() == 3 || world.Rank() == 4 {
			check(c.Revoke())
		}
		wasRevoked(t, "the barrier", c.Barrier())
		check(across.Barrier())
		check(world.Send(ints([]int{7}), (world.Rank()+4)%5, 0, comm.Standard))
		check(waitFor(bystander, nil))
		equal(t, "the other message", got[0], 7)
		recovers(t, world, c)
	})
}
