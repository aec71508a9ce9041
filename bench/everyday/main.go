// Everyday is the Go twin of everyday.c: the same tests, names, batches, checks and output.
//
//	everyday [NAME...]    names: messages types collectives nonblocking objects window (default: all)
//
// Each test checks its result. Most send to the right and receive from the left, in a ring of all ranks.
// A row that package mpi has no calls for is skipped.
package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

const largest = 1 << 20 // elements in a buffer

// A bench holds one rank's buffers. Most of its methods are the steps that are timed.
type bench struct {
	*timing.Timer
	world, ring             *mpi.Comm
	rank, size, left, right int
	peer                    int // negative on the ranks that sit out the round trips

	out, in []float64
	stamp   float64 // changes at every step, alike on all ranks, so that stale data fails the check
	counts  []int   // one for each rank
	held    [2 * sides]mpi.Request
	pending mpi.Batch

	// The operands of one-element reductions.
	flag         [1]bool
	mine, best   [1]located
	one, members [1]int32
}

func main() { timing.Main(run) }

func run(world *mpi.Comm, t *timing.Timer) {
	rank, size := world.Rank(), world.Size()
	ring, err := world.NewCart([]int{size}, []bool{true})
	timing.Check(err)
	b := &bench{
		Timer:  t,
		world:  world,
		ring:   ring.Comm,
		rank:   rank,
		size:   size,
		left:   (rank + size - 1) % size,
		right:  (rank + 1) % size,
		peer:   timing.Peer(world),
		out:    make([]float64, largest),
		in:     make([]float64, largest),
		counts: make([]int, size),
	}
	if timing.Wanted("messages") {
		b.measureMessages()
	}
	if timing.Wanted("types") {
		b.measureTypes()
	}
	if timing.Wanted("collectives") {
		b.measureCollectives()
	}
	if timing.Wanted("nonblocking") {
		b.measureNonblocking()
	}
	if timing.Wanted("objects") {
		b.measureObjects()
	}
	if timing.Wanted("window") {
		b.measureWindows()
	}
}

// fill writes every cache line that will be sent, as a program does, and returns the elements in a block.
func (b *bench) fill(bytes, blocks int) int {
	b.stamp++
	n, stamp := bytes/8, b.stamp
	for at := range blocks {
		block := b.out[at*n:][:n]
		for i := len(block) - 1; i >= 0; i -= 8 {
			block[i] = stamp
		}
	}
	return n
}

func (b *bench) arrived(n int, test string) { timing.Require(b.in[n-1] == b.stamp, test) }

// must returns the result of a call that has not failed.
func must[T any](result T, err error) T {
	timing.Check(err)
	return result
}

// wait takes both results of a call that starts an operation.
func wait(r mpi.Request, err error) {
	timing.Check(err)
	_, err = r.Wait()
	timing.Check(err)
}
