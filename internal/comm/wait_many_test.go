package comm_test

import (
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

func exchangeMany(world *comm.Comm, n int) []comm.Request {
	requests := make([]comm.Request, 2*n)
	for i := range n {
		requests[i] = must(world.Isend(ints(nil), 1-world.Rank(), 0, comm.Synchronous))
	}
	for i := range n {
		requests[n+i] = must(world.Irecv(ints(nil), 1-world.Rank(), 0))
	}
	return requests
}

// Each call looks at every request, so their number must not grow with the array, even on a link
// that holds a few frames.
func TestLoopsOverLongArraysTakeFewCalls(t *testing.T) {
	const n = 10_000
	report := into(make([]comm.Status, 2*n))
	for name, finished := range map[string]func([]comm.Request) bool{
		"WaitSome": func(r []comm.Request) bool { return must(comm.Waiting.Some(comm.ArrayOf(r), report)) == comm.Undefined },
		"TestSome": func(r []comm.Request) bool { return must(comm.Testing.Some(comm.ArrayOf(r), report)) == comm.Undefined },
		"TestAll":  func(r []comm.Request) bool { return must(comm.Testing.All(comm.ArrayOf(r), nil)) },
	} {
		onSteadyPair(t, 1024, func(world *comm.Comm, clock *sim.Process) {
			calls := 0
			for requests := exchangeMany(world, n); !finished(requests); calls++ {
				clock.Compute(2 * n * 10 * time.Nanosecond)
			}
			if calls > 50 {
				t.Errorf("%s was called %d times", name, calls)
			}
		})
	}
}

// Tests of other arrays come between, as they do under a library.
func TestAWaitForAnyOfALongArrayLooksAtFew(t *testing.T) {
	const n = 5000
	onSteadyPair(t, 1<<18, func(world *comm.Comm, _ *sim.Process) {
		never := must(world.Irecv(ints(nil), world.Rank(), 1))
		others := [][]comm.Request{{never}, append(make([]comm.Request, 20), never), append(make([]comm.Request, 2000), never)}
		requests, looks := exchangeMany(world, n), 0
		for call := range requests {
			_, _, _, err := comm.Testing.Any(comm.ArrayOf(others[call%len(others)]))
			check(err)
			from, scans := world.Process().Cursor()
			index, _, err := comm.WaitAny(requests)
			check(err)
			equal(t, "the chosen request is null", requests[index].IsNull(), true)
			if _, now := world.Process().Cursor(); now == scans {
				looks += 1 + (index-from+len(requests))%len(requests)
			} else {
				looks += len(requests)
			}
		}
		if looks > 200*len(requests) {
			t.Errorf("%d looks for each request", looks/len(requests))
		}
		check(never.Cancel())
		must(never.Wait())
	})
}

func TestCallsOnAnotherArrayStarveNoRequest(t *testing.T) {
	onSteadyPair(t, 1<<18, func(world *comm.Comm, _ *sim.Process) {
		for _, length := range []int{4, 32, 100} {
			requests, other, served := make([]comm.Request, length), make([]comm.Request, 2), map[int]bool{}
			for call := 0; len(served) < length-1; call++ {
				if call > 100*length {
					t.Fatalf("only %d of %d requests have been served", len(served), length-1)
				}
				for i := 1; i < length; i++ { // the first stays null
					if requests[i].IsNull() {
						requests[i] = world.Finished(comm.Status{})
					}
				}
				index, _, err := comm.WaitAny(requests)
				check(err)
				served[index], other[0] = true, world.Finished(comm.Status{})
				_, _, err = comm.WaitAny(other)
				check(err)
			}
		}
	})
}

// One array's calls keep moving the cursor past a complete request of the other's.
func TestTheCursorPassesNoRequestOverForEver(t *testing.T) {
	const n = p2p.LongArray
	onSteadyPair(t, 1<<18, func(world *comm.Comm, _ *sim.Process) {
		take := func(requests []comm.Request) int {
			index, _, err := comm.WaitAny(requests)
			check(err)
			requests[index] = world.Finished(comm.Status{})
			return index
		}
		one, two := make([]comm.Request, n), make([]comm.Request, n)
		one[10], one[30], two[20] = world.Finished(comm.Status{}), world.Finished(comm.Status{}), world.Finished(comm.Status{})
		for round := 0; take(two) == 20 && take(one) != 10; round++ {
			if round > n {
				t.Fatal("request 10 is never chosen")
			}
		}
	})
}
