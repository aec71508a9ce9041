package comm_test

import (
	"math/rand/v2"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
)

// Sends that end at once, receives, and persistent requests come and go, while the table grows and is dropped.
func TestAHandleNamesItsRequestAndThenNothing(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		var table comm.Handles
		world.Process().UseHandles(&table)
		random := rand.New(rand.NewPCG(1, 2))
		var live []comm.Request
		issued := map[uint32]bool{}
		for _, target := range []int{10, 300, 5, 20_000, 0, 50, 0} {
			for len(live) != target {
				if grow := len(live) < target; len(live) == 0 || grow != (random.IntN(4) == 0) {
					r := must([]func() (comm.Request, error){
						func() (comm.Request, error) { return world.Isend(ints(nil), comm.ProcNull, 0, comm.Standard) },
						func() (comm.Request, error) { return world.Irecv(ints(nil), comm.ProcNull, 0) },
						func() (comm.Request, error) { return world.RecvInit(ints(nil), 0, 0) },
					}[random.IntN(3)]())
					equal(t, "whether the number was given before", issued[r.Handle()], false)
					issued[r.Handle()], live = true, append(live, r)
					continue
				}
				i := random.IntN(len(live))
				r, number := live[i], uintptr(live[i].Handle())
				live[i], live = live[len(live)-1], live[:len(live)-1]
				equal(t, "the request of a live number", table.Find(number), r)
				if must(r.Wait()); !r.IsNull() {
					equal(t, "an inactive persistent request", table.Find(number), r)
					check(r.Free())
				}
				equal(t, "whether a stale number names nothing", table.Find(number).IsNull(), true)
			}
		}
	})
}

func TestForgottenSendsTakeBoundedRoom(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		var table comm.Handles
		p := world.Process()
		p.UseHandles(&table)
		for number := range uintptr(4) {
			equal(t, "whether a number that was never given names nothing", table.Find(number).IsNull(), true)
		}
		highest := uint32(0)
		for i := range 3 << 20 {
			if p.Sent(); i%1024 == 0 {
				r := must(world.Irecv(ints(nil), comm.ProcNull, 0))
				equal(t, "a receive", table.Find(uintptr(r.Handle())), r)
				highest = max(highest, r.Handle())
				must(r.Wait())
			}
		}
		equal(t, "whether few more than a million numbers were spent", highest < 1<<20+1<<12, true)
		first, second := p.Sent(), p.Sent()
		equal(t, "the numbers of two more", first.Handle(), second.Handle())
		must(first.Wait())
		equal(t, "the second, once the first is complete", table.Find(uintptr(second.Handle())), second)
	})
}
