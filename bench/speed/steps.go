package main

import (
	"bytes"
	"slices"

	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

// A bench holds one rank's buffers. Its methods are the steps that are timed, and allocate nothing.
type bench struct {
	*timing.Timer
	world      *mpi.Comm
	rank, size int
	peer       int // negative on the ranks that sit out the point-to-point tests

	out, in             []byte
	outFloats, inFloats []float64
	outColumn, inColumn mpi.View
	tags                []int32
	pending             mpi.Batch

	// Stamps change at every step, so that stale data fails the check.
	pairStamp uint // in step on the first and the last rank
	allStamp  uint // in step on every rank

	x float64 // in memory, like the volatile of speed.c, so that both do the same work
}

func newBench(world *mpi.Comm, t *timing.Timer) *bench {
	return &bench{
		Timer:     t,
		world:     world,
		rank:      world.Rank(),
		size:      world.Size(),
		peer:      timing.Peer(world),
		out:       bytes.Repeat([]byte{1}, largest),
		in:        make([]byte, burst*largest),
		outFloats: slices.Repeat([]float64{1}, largest/8),
		inFloats:  make([]float64, largest/8),
	}
}

// pingPong has both sides write every cache line before they send it, as a real program does.
func (b *bench) pingPong(n int) {
	if b.peer < 0 {
		return
	}
	b.pairStamp++
	out, in, stamp := b.out[:n], b.in[:n], byte(b.pairStamp)
	if b.rank != 0 {
		_, err := mpi.Recv(b.world, in, b.peer, 0)
		timing.Check(err)
	}
	for i := n - 1; i >= 0; i -= 64 {
		out[i] = stamp
	}
	timing.Check(mpi.Send(b.world, out, b.peer, 0))
	if b.rank == 0 {
		_, err := mpi.Recv(b.world, in, b.peer, 0)
		timing.Check(err)
	}
	timing.Require(in[n-1] == stamp, "latency")
}

// stream is a burst of non-blocking sends, then one acknowledgement. Each receive has its own buffer.
func (b *bench) stream(n int) {
	if b.peer < 0 {
		return
	}
	b.pairStamp++
	stamp := byte(b.pairStamp)
	b.out[n-1] = stamp
	for i := range burst {
		if b.rank == 0 {
			b.pending.Add(mpi.Isend(b.world, b.out[:n], b.peer, 0))
		} else {
			b.pending.Add(mpi.Irecv(b.world, b.in[i*n:][:n], b.peer, 0))
		}
	}
	timing.Check(b.pending.Wait())
	if b.rank == 0 {
		_, err := mpi.Recv[byte](b.world, nil, b.peer, 1)
		timing.Check(err)
		return
	}
	for i := 1; i <= burst; i++ {
		timing.Require(b.in[i*n-1] == stamp, "stream")
	}
	timing.Check(mpi.Send[byte](b.world, nil, b.peer, 1))
}

// matchReversed has depth receives wait under distinct tags, and the messages arrive in the opposite order.
func (b *bench) matchReversed(depth int) {
	if b.peer < 0 {
		return
	}
	if b.rank == 0 {
		_, err := mpi.Recv[byte](b.world, nil, b.peer, 0)
		timing.Check(err)
		for tag := depth - 1; tag >= 0; tag-- {
			b.tags[0] = int32(tag)
			timing.Check(mpi.Send(b.world, b.tags[:1], b.peer, tag))
		}
		return
	}
	for tag := range depth {
		b.tags[tag] = -1
		b.pending.Add(mpi.Irecv(b.world, b.tags[tag:tag+1], b.peer, tag))
	}
	timing.Check(mpi.Send[byte](b.world, nil, b.peer, 0))
	timing.Check(b.pending.Wait())
	for tag := range depth {
		timing.Require(b.tags[tag] == int32(tag), "match")
	}
}

// strided is a halo exchange of every fourth float64.
func (b *bench) strided(count int) {
	if b.peer < 0 {
		return
	}
	b.pairStamp++
	last, stamp := 4*(count-1), float64(b.pairStamp)
	b.outFloats[last] = stamp
	b.pending.Add(b.inColumn.Irecv(b.world, b.peer, 0))
	b.pending.Add(b.outColumn.Isend(b.world, b.peer, 0))
	timing.Check(b.pending.Wait())
	timing.Require(b.inFloats[last] == stamp, "strided")
}

// compute is some tens of microseconds of arithmetic, then one call: it shows CPU time that the library steals.
func (b *bench) compute(steps int) {
	b.x = 1
	for range steps {
		b.x = b.x*1.0000001 + 1
	}
	_, found, err := b.world.Iprobe(mpi.AnySource, 0)
	timing.Check(err)
	timing.Require(!found && b.x > float64(steps), "compute")
}

func (b *bench) barrier(int) {
	timing.Check(b.world.Barrier())
}

func (b *bench) allreduce(n int) {
	b.allStamp++
	count, stamp := n/8, float64(b.allStamp)
	b.outFloats[count-1] = stamp
	timing.Check(mpi.Allreduce(b.world, b.outFloats[:count], b.inFloats[:count], mpi.Sum))
	timing.Require(b.inFloats[count-1] == stamp*float64(b.size), "allreduce")
}

// bcast moves the root on at each call, so that one broadcast can't hide behind the one before it.
func (b *bench) bcast(n int) {
	b.allStamp++
	root, stamp := int(b.allStamp%uint(b.size)), byte(b.allStamp)
	if b.rank == root {
		b.in[n-1] = stamp
	}
	timing.Check(mpi.Bcast(b.world, b.in[:n], root))
	timing.Require(b.in[n-1] == stamp, "bcast")
}

func (b *bench) alltoall(n int) {
	b.allStamp++
	stamp := byte(b.allStamp)
	for r := range b.size {
		b.out[r*n] = stamp + byte(b.rank)
	}
	timing.Check(mpi.Alltoall(b.world, b.out[:b.size*n], b.in[:b.size*n]))
	for r := range b.size {
		timing.Require(b.in[r*n] == stamp+byte(r), "alltoall")
	}
}
