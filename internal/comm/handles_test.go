package comm_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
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

func TestCompletingHandlesInPlace(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		table := comm.Handles{First: comm.HandleLimit, Null: 7}
		unknown := -1
		table.Unknown = func(i int, _ uintptr) error { unknown = i; return mpierr.Request }
		world.Process().UseHandles(&table)
		handle := func(r comm.Request, err error) uintptr { return table.First + uintptr(must(r, err).Handle()) }
		send := func(tag int, data ...int) uintptr { return handle(world.Isend(ints(data), 0, tag, comm.Standard)) }
		receive := func(tag int) uintptr { return handle(world.Irecv(ints(make([]int, 1)), 0, tag)) }
		var reports []string
		all := func(how comm.Completion, handles []uintptr) string {
			reports, unknown = nil, -1
			done, err := how.All(table.Array(handles), func(i int, status comm.Status, idle bool) {
				outcome := fmt.Sprint(status.Size)
				if idle {
					outcome = "idle"
				} else if status.Err != nil {
					outcome = "failed"
				}
				reports = append(reports, fmt.Sprint(i, ":", outcome))
			})
			return fmt.Sprint(done, unknown, errors.Is(err, mpierr.InStatus))
		}
		isLive := func(h uintptr) bool { return !table.Find(h - table.First).IsNull() }

		inactive := handle(world.RecvInit(ints(nil), 0, 0))
		array := []uintptr{receive(1), table.Null, inactive}
		waiting := array[0]
		equal(t, "a test of a pending receive", all(comm.Testing, array), "false -1 false")
		array = append(array, send(1, 5))
		equal(t, "a wait with a handle of nothing", all(comm.Waiting, append(slices.Clone(array), 999)), "false 4 false")
		equal(t, "a peek", all(comm.Peeking, array), "true -1 false")
		equal(t, "whether those left the receive", array[0] == waiting && isLive(waiting), true)
		equal(t, "a test", all(comm.Testing, array), "true -1 false")
		equal(t, "its reports", fmt.Sprint(reports), "[0:8 1:idle 2:idle 3:0]")
		equal(t, "its handles", fmt.Sprint(array), fmt.Sprint([]uintptr{7, 7, inactive, 7}))
		equal(t, "whether the receive is left", isLive(waiting), false)

		twice := receive(3)
		array = []uintptr{receive(2), send(2, 1, 2), twice, send(3, 4), twice}
		equal(t, "a wait with a truncation, and a request twice", all(comm.Waiting, array), "true -1 true")
		equal(t, "its reports", fmt.Sprint(reports), "[0:failed 1:0 2:8 3:0 4:failed]")
		equal(t, "its handles", fmt.Sprint(array), "[7 7 7 7 7]")

		twice = receive(5)
		array = []uintptr{table.Null, twice, twice, send(5, 1)}
		count, err := comm.Waiting.Some(table.Array(array), into(make([]comm.Status, len(array))))
		refused(t, err, mpierr.InStatus, "request 2")
		equal(t, "what a wait for some has made of a request twice", fmt.Sprint(count, array), "3 [7 7 7 7]")
	})
}

func TestEveryCallRefusesAHandleOfNothingAndCompletesNoOther(t *testing.T) {
	for name, call := range map[string]func(comm.Array) error{
		"Waitany":  func(a comm.Array) error { _, _, _, err := comm.Waiting.Any(a); return err },
		"Testany":  func(a comm.Array) error { _, _, _, err := comm.Testing.Any(a); return err },
		"Waitsome": func(a comm.Array) error { return failure(comm.Waiting.Some(a, into(nil))) },
		"Testsome": func(a comm.Array) error { return failure(comm.Testing.Some(a, into(nil))) },
		"Waitall":  func(a comm.Array) error { return failure(comm.Waiting.All(a, nil)) },
		"Startall": comm.Array.Start,
	} {
		simulate(t, 1, func(world *comm.Comm) {
			table := comm.Handles{First: comm.HandleLimit, Null: 7, Unknown: func(i int, h uintptr) error { return fmt.Errorf("%d: %d", i, h) }}
			world.Process().UseHandles(&table)
			for _, length := range []int{3, 40, 2000} {
				for _, nothing := range []uintptr{0, table.First, table.First + 200} {
					array := slices.Repeat([]uintptr{table.Null}, length)
					pending := must(world.Irecv(ints(nil), 0, 0))
					array[0], array[length-1] = table.First+uintptr(pending.Handle()), nothing
					equal(t, name, fmt.Sprint(call(table.Array(array))), fmt.Sprint(length-1, ": ", nothing))
					equal(t, name+" has left the request", table.Find(array[0]-table.First), pending)
					check(pending.Cancel())
					must(pending.Wait())
				}
			}
		})
	}
}

// The diagnosis would take such calls for more of an earlier polling loop.
func TestTestsOfNullHandlesAreNoPolls(t *testing.T) {
	simulate(t, 1, func(world *comm.Comm) {
		table := comm.Handles{First: comm.HandleLimit, Null: 7}
		world.Process().UseHandles(&table)
		for _, length := range []int{1, 20, 2000} {
			nulls := table.Array(slices.Repeat([]uintptr{table.Null}, length))
			equal(t, "Testall", must(comm.Testing.All(nulls, nil)), true)
			equal(t, "Testsome", must(comm.Testing.Some(nulls, into(nil))), comm.Undefined)
			index, _, done, err := comm.Testing.Any(nulls)
			equal(t, "Testany", index == comm.Undefined && done && err == nil, true)
		}
		equal(t, "the polls", world.Process().VainPolls(), 0)
	})
}
