package mpi_test

import (
	"testing"

	"github.com/highball-mpi/highball/mpi"
	"github.com/highball-mpi/highball/mpi/mpitest"
)

type point struct {
	X  float64
	ID int32
}

// smallSteps returns, for one of two ranks, the small operations that must stay cheap.
func smallSteps(c *mpi.Comm) map[string]func() {
	peer, out, in, points := 1-c.Rank(), []float64{1}, []float64{0}, make([]point, 2)
	column := mpi.Strided(make([]float64, 16), 4, 1, 4)
	persistent := []mpi.Request{must(mpi.RecvInit(c, in, peer, 0)), must(mpi.SendInit(c, out, peer, 0))}
	window, words := must(mpi.AllocateWindow[int64](c, 2)), []int64{1, 2}
	check(window.LockAll())
	other, group := must(mpi.AllocateWindow[int64](c, 2)), c.Group()
	var batch mpi.Batch
	ones, pair, otherPair := []int{1, 1}, make([]float64, 2), make([]float64, 2)
	return map[string]func(){
		"ping-pong": func() {
			if peer == 0 {
				must(mpi.Recv(c, in, peer, 0))
			}
			check(mpi.Send(c, out, peer, 0))
			if peer == 1 {
				must(mpi.Recv(c, in, peer, 0))
			}
		},
		"structs": func() { must(mpi.Sendrecv(c, points[:1], peer, 0, points[1:], peer, 0)) },
		"replace": func() { must(column.Sendrecv(c, peer, 0, column, peer, 0)) },
		"requests": func() {
			r := must(mpi.Irecv(c, in, peer, 0))
			check(mpi.WaitAll(must(mpi.Issend(c, out, peer, 0))))
			must(r.Wait())
		},
		"batch": func() {
			batch.Add(mpi.Irecv(c, points[:2], peer, 0))
			batch.Add(column.Isend(c, peer, 0))
			check(batch.Wait())
		},
		"persistent": func() {
			check(mpi.StartAll(persistent...))
			check(mpi.WaitAll(persistent...))
		},
		"window": func() {
			check(window.Put(words[:1], peer, 0))
			check(window.Get(words[:1], peer, 0))
			check(window.Accumulate(words[1:], mpi.Sum, peer, 1))
			must(window.CompareAndSwap(must(window.FetchAndOp(1, mpi.Sum, peer, 1)), 0, peer, 1))
			check(window.Flush(peer))
		},
		"epochs": func() {
			check(other.Post(group))
			check(other.Start(group))
			check(other.Put(words[:1], peer, 0))
			check(other.Complete())
			check(other.Wait())
			check(other.LockAll())
			check(other.UnlockAll())
		},
		"iprobe":    func() { _, _, err := c.Iprobe(peer, 1); check(err) },
		"barrier":   func() { check(c.Barrier()) },
		"bcast":     func() { check(mpi.Bcast(c, in, 0)); check(mpi.Bcast(c, in, 1)) },
		"allreduce": func() { check(mpi.Allreduce(c, out, in, mpi.Sum)) },
		"values":    func() { must(mpi.AllreduceValue(c, must(mpi.AllreduceValue(c, 1.5, mpi.Sum)) > 0, mpi.And)) },
		"varying":   func() { check(mpi.WaitAll(must(mpi.Ialltoallv(c, pair, ones, otherPair, ones)))) },
	}
}

var smallStepNames = []string{"ping-pong", "structs", "replace", "requests", "batch", "persistent", "window", "epochs", "iprobe", "barrier", "bcast", "allreduce", "values", "varying"}

func TestSmallMessagesAllocateNothing(t *testing.T) {
	const warmUp, runs = 200, 200
	mpitest.Run(t, 2, func(world *mpi.Comm) error {
		steps := smallSteps(world)
		for _, name := range smallStepNames {
			for range warmUp {
				steps[name]()
			}
			if world.Rank() == 1 {
				for range 1 + runs { // AllocsPerRun makes one run more, and counts both ranks
					steps[name]()
				}
			} else if allocations := testing.AllocsPerRun(runs, steps[name]); allocations != 0 {
				t.Errorf("%s allocates %v times", name, allocations)
			}
			check(world.Barrier())
		}
		return nil
	})
}

func BenchmarkSmall(b *testing.B) {
	for _, name := range smallStepNames {
		b.Run(name, func(b *testing.B) {
			mpitest.Run(b, 2, func(world *mpi.Comm) error {
				step := smallSteps(world)[name]
				for range b.N {
					step()
				}
				return nil
			})
		})
	}
}
