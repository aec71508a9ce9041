package comm_test

import (
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// onSteadyPair runs two ranks on a quick link that holds so many bytes.
func onSteadyPair(t *testing.T, room int, body func(world *comm.Comm, clock *sim.Process)) {
	t.Helper()
	setup := p2ptest.Setup{UnexpectedLimit: 64 << 10, Config: sim.Config{
		Processes: 2, MaxWhole: 4096, Room: room, Latency: 200, Patience: 20 * time.Microsecond, QuietLimit: 20 * time.Second,
	}}
	check(setup.Run(func(e *p2p.Engine, clock *sim.Process) {
		p := comm.NewProcess(e, 2, coll.Machine{})
		body(p.World(), clock)
		check(p.Finalize())
	}))
}

// unwaited are the ways to send that leave the program nothing to wait for.
var unwaited = map[string]func(world *comm.Comm, data []int){
	"freed": func(world *comm.Comm, data []int) {
		r := must(world.Isend(ints(data), 1, 0, comm.Standard))
		check(r.Free())
	},
	"exchanged": func(world *comm.Comm, data []int) {
		r := must(world.Isendrecv(ints(data), 1, 0, ints(nil), comm.ProcNull, 0))
		check(r.Free())
	},
	"buffered": func(world *comm.Comm, data []int) { check(world.Send(ints(data), 1, 0, comm.Buffered)) },
}

func TestASenderThatWaitsForNothingKeepsPaceWithItsReceiver(t *testing.T) {
	const messages = 150_000
	for name, send := range unwaited {
		received, lead := 0, 0
		onSteadyPair(t, 1<<18, func(world *comm.Comm, clock *sim.Process) {
			check(world.SendBuffer().Attach(comm.Attachment{Automatic: true}))
			for i, data := 0, []int{0}; i < messages; i++ {
				if world.Rank() == 0 {
					send(world, data)
					lead = max(lead, i-received)
					continue
				}
				must(world.Recv(ints(data), 0, 0))
				if received++; i%500 == 0 {
					clock.Compute(10 * time.Millisecond)
				}
			}
		})
		if lead > messages/3 {
			t.Errorf("%s: the sender ran %d messages ahead", name, lead)
		}
	}
}

func TestPacingNeverBlocks(t *testing.T) {
	const messages = 100_000
	for name, send := range unwaited {
		onSteadyPair(t, 1<<18, func(world *comm.Comm, clock *sim.Process) {
			check(world.SendBuffer().Attach(comm.Attachment{Automatic: true}))
			data := []int{0}
			for i := 0; world.Rank() == 0 && i < messages; i++ {
				send(world, data)
			}
			if check(world.Barrier()); clock.Now() > messages*5*time.Microsecond {
				t.Errorf("%s: sending to a rank that receives nothing took %v", name, clock.Now())
			}
			for i := 0; world.Rank() == 1 && i < messages; i++ {
				must(world.Recv(ints(data), 0, 0))
			}
		})
	}
}
