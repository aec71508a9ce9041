package comm_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The barrier's news can overtake the frames that complete a send.
func TestABufferIsFreeOnceItsMessagesAreKnownToBeReceived(t *testing.T) {
	const ranks = 4
	for _, length := range []int{10, 20_000} {
		simulate(t, ranks, func(world *comm.Comm) {
			data := make([]int, length)
			check(world.SendBuffer().Attach(comm.Attachment{Size: (ranks - 1) * (8*length + comm.BufferedOverhead)}))
			for range 4 {
				for i := 1; i < ranks; i++ {
					check(world.Send(ints(data), (world.Rank()+i)%ranks, 0, comm.Buffered))
				}
				for i := 1; i < ranks; i++ {
					must(world.Recv(ints(data), (world.Rank()+ranks-i)%ranks, 0))
				}
				check(world.Barrier())
			}
		})
	}
}

func TestABufferThatIsReallyFullIsRefused(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		data := make([]int, 20_000)
		if world.Rank() == 0 {
			check(world.SendBuffer().Attach(comm.Attachment{Size: 12 * len(data)}))
			check(world.Send(ints(data), 1, 0, comm.Buffered))
			refused(t, world.Send(ints(data), 1, 0, comm.Buffered), mpierr.Buffer, "are free")
		}
		if check(world.Barrier()); world.Rank() == 1 {
			must(world.Recv(ints(data), 0, 0))
		}
	})
}

// Messages of all sizes come and go in any order, in a buffer that is always nearly full.
func TestCopiesInTheAttachedBytesStayApart(t *testing.T) {
	const unit, units = 16 << 10, 12 // in words; a copy of one unit is large
	simulate(t, 1, func(world *comm.Comm) {
		memory, data := make([]byte, 8*unit*units+units*comm.BufferedOverhead), make([]int, 4*unit)
		check(world.SendBuffer().Attach(comm.Attachment{Address: unsafe.Pointer(&memory[0]), Size: len(memory)}))
		type message struct{ tag, units int }
		var held []message
		random, used := rand.New(rand.NewPCG(1, 2)), 0
		for tag := 1; tag < 40 || len(held) > 0; tag++ {
			if m := (message{tag, 1 + random.IntN(4)}); tag < 40 && used+m.units <= units {
				for i := range m.units {
					data[i*unit], data[(i+1)*unit-1] = tag, tag
				}
				check(world.Send(ints(data[:m.units*unit]), 0, tag, comm.Buffered))
				held, used = append(held, m), used+m.units
				continue
			}
			k := random.IntN(len(held))
			m := held[k]
			held, used = append(held[:k], held[k+1:]...), used-m.units
			must(world.Recv(ints(data), 0, m.tag))
			for i := range m.units {
				equal(t, "a message's ends", [2]int{data[i*unit], data[(i+1)*unit-1]}, [2]int{m.tag, m.tag})
			}
		}
		equal(t, "the attached bytes were used", memory[0] != 0, true)
	})
}

func TestTheProcessBufferIsTheProgramsAgainAfterFinalize(t *testing.T) {
	simulate(t, 2, func(world *comm.Comm) {
		p, data := world.Process(), slices.Repeat([]int{7}, 20_000)
		own := must(p.CreateFromGroup(must(p.NewSession().Group(comm.WorldSet)), "", nil))
		memory := make([]byte, 8*len(data)+comm.BufferedOverhead)
		check(p.SendBuffer().Attach(comm.Attachment{Address: unsafe.Pointer(&memory[0]), Size: len(memory)}))
		check(own.Send(ints(data), 1-world.Rank(), 0, comm.Buffered))
		equal(t, "the session's message lies in memory that MPI_Finalize hands back", slices.Max(memory) != 0, false)
		must(own.Recv(ints(data), 1-world.Rank(), 0))
	})
}
