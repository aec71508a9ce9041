package comm_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

func TestCallsThatNeedAFailedPeerGiveItsError(t *testing.T) {
	died := errors.New("the rank has died")
	live, cancel := context.WithCancel(context.Background())
	defer cancel()
	twoReceives := func(c *comm.Comm) []comm.Request {
		return []comm.Request{must(c.Irecv(ints(nil), 1, 0)), must(c.Irecv(ints(nil), 1, 1))}
	}
	waitAny := func(requests []comm.Request) error {
		_, _, err := comm.WaitAny(requests)
		return err
	}
	for name, call := range map[string]func(c *comm.Comm) error{
		"probe":         func(c *comm.Comm) error { return failure(c.Probe(context.Background(), 1, 0)) },
		"matched probe": func(c *comm.Comm) error { return failure(c.Mprobe(live, 1, 0)) },
		"barrier":       func(c *comm.Comm) error { return c.Barrier() },
		"any":           func(c *comm.Comm) error { return waitAny(twoReceives(c)) },
		"any, with a context": func(c *comm.Comm) error {
			requests := twoReceives(c)
			check(comm.AwaitAny(live, requests))
			return waitAny(requests)
		},
		"all, with a context": func(c *comm.Comm) error {
			requests := twoReceives(c)
			check(comm.AwaitAll(live, requests))
			return comm.WaitAll(requests, nil)
		},
	} {
		for seed := range uint64(6) {
			check(p2ptest.Harsh(seed, 2).RunKilling(1, 10*time.Millisecond, died, func(e *p2p.Engine, _ *sim.Process) {
				if e.Self() == 0 {
					equal(t, "that the "+name+" fails", errors.Is(call(comm.NewProcess(e, 2, coll.Machine{}).World()), died), true)
				}
			}))
		}
	}
}
