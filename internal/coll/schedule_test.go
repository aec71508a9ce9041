package coll

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/reduce"
)

func floats(x []float64) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(x)), len(x), datatype.Float64)
}

func TestBarrierHoldsEveryRank(t *testing.T) {
	for size := 2; size <= 9; size++ {
		arrived := make([]int, 5)
		onTeam(t, size, uint64(size), func(_ *p2p.Engine, team *Team, rank int) {
			for i := range arrived {
				arrived[i]++
				report(t, team.Run(&Call{Kind: Barrier}))
				if arrived[i] != size {
					t.Errorf("rank %d left barrier %d when %d of %d had arrived", rank, i, arrived[i], size)
				}
			}
		})
	}
}

// The rank whose buffer is short hears of it, nobody hangs, and the team still works.
func TestTruncation(t *testing.T) {
	const size = 4
	for _, c := range []struct {
		name         string
		kind         Kind
		odd, victim  int // the rank whose arguments are wrong, and the one that finds out
		send, accept int // the odd rank's counts; the others' are 2
	}{
		{"bcast within the tree", Bcast, 2, 2, 2, 1},
		{"gather from a peer", Gather, 3, 0, 3, 2},
		{"gather from the root", Gather, 0, 0, 3, 2},
		{"scatter", Scatter, 1, 1, 2, 1},
		{"alltoall", Alltoall, 1, 1, 2, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			onTeam(t, size, 1, func(e *p2p.Engine, team *Team, rank int) {
				call := Call{Kind: c.kind, Send: floats(make([]float64, 3*size)), Receive: floats(make([]float64, 3*size))}
				call.Send.Count, call.Receive.Count = 2, 2
				if rank == c.odd {
					call.Send.Count, call.Receive.Count = c.send, c.accept
				}
				var r p2p.Request
				team.Start(&r, &call)
				e.Wait(&r)
				for _, err := range []error{r.Status.Err, team.Run(&call)} {
					if errors.Is(err, mpierr.Truncate) != (rank == c.victim) {
						t.Errorf("rank %d: got error %v", rank, err)
					}
				}
				report(t, team.Run(&Call{Kind: Barrier}))
			})
		})
	}
}

func TestSameBitsEverywhere(t *testing.T) {
	const count = 23
	// This is commutative as far as its author cares, but it tells the zeros apart by their order.
	maximum := reduce.NewOp(func(in, inout datatype.Buffer) {
		left := unsafe.Slice((*float64)(in.Pointer(0)), in.Count)
		right := unsafe.Slice((*float64)(inout.Pointer(0)), in.Count)
		for i := range right {
			if left[i] > right[i] {
				right[i] = left[i]
			}
		}
	}, true)
	operands := map[*reduce.Op]func(*rand.Rand) float64{
		reduce.Sum: func(rng *rand.Rand) float64 { return math.Ldexp(rng.NormFloat64(), rng.IntN(40)) },
		maximum:    func(rng *rand.Rand) float64 { return math.Copysign(0, rng.NormFloat64()) },
	}
	sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

	for _, s := range subjects() {
		if !slices.Contains(s.kinds, Allreduce) {
			continue
		}
		for op, operand := range operands {
			for _, size := range []int{2, 5, 8} {
				var first []float64
				for seed := range uint64(3) {
					onTeam(t, size, seed, func(_ *p2p.Engine, team *Team, rank int) {
						team.runner.chunk = testChunk
						rng, x := rand.New(rand.NewPCG(uint64(rank), 0)), make([]float64, count)
						for i := range x {
							x[i] = operand(rng)
						}
						report(t, s.run(team, &Call{Kind: Allreduce, InPlace: true, Op: op, Receive: floats(x)}))
						if first == nil {
							first = x
						}
						if !slices.EqualFunc(x, first, sameBits) {
							t.Errorf("%s, %v, rank %d of %d, seed %d:\n%v, but another got\n%v", s.name, op, rank, size, seed, x, first)
						}
					})
				}
			}
		}
	}
}

func TestTagsWrapClearOfPersistentOnes(t *testing.T) {
	team := idleTeam(Machine{}, 0, 1)
	kept := team.Prepare(&Call{Kind: Barrier}).id.tag
	for _, calls := range []uint32{0, sequenceMask - 1, math.MaxInt32 - 1, math.MaxUint32 - 1} {
		team.calls = calls
		for range 4 {
			if tag := team.enter(barrierSignature).tag; tag < 0 || tag == kept {
				t.Errorf("call %d has tag %d; a persistent collective has %d", team.calls, tag, kept)
			}
		}
	}
}

func TestTeamIsSmall(t *testing.T) {
	if size := unsafe.Sizeof(Team{}); size > 64 {
		t.Errorf("a Team takes %d bytes, and a program may hold tens of thousands", size)
	}
}

// A program may have hundreds of thousands of collectives open, each with a schedule.
func TestAScheduleIsSmall(t *testing.T) {
	if size := unsafe.Sizeof(schedule{}); size > 1536 {
		t.Errorf("a schedule takes %d bytes", size)
	}
}
