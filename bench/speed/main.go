// Speed is the Go twin of speed.c: the same tests, names, batches, checks and output.
//
//	speed [NAME...]    names: latency rate bandwidth match strided compute collectives window file (default: all)
//
// Each test checks the data that it moved. Point-to-point tests use the first and the last rank.
package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

const (
	burst   = 64
	largest = 4 << 20 // bytes in one message
)

func main() { timing.Main(run) }

func run(world *mpi.Comm, t *timing.Timer) {
	b := newBench(world, t)
	if timing.Wanted("latency") {
		for bytes := 8; bytes <= 1<<21; bytes *= 8 {
			b.Measure("latency", b.pingPong, bytes, 2)
		}
	}
	if timing.Wanted("rate") {
		b.Measure("rate", b.stream, 8, burst)
	}
	if timing.Wanted("bandwidth") {
		for bytes := 4096; bytes <= 1<<20; bytes *= 16 {
			b.Measure("bandwidth", b.stream, bytes, burst)
		}
	}
	if timing.Wanted("match") {
		for depth := 300; depth <= 3000; depth *= 10 {
			b.tags = make([]int32, depth)
			b.Measure("match", b.matchReversed, depth, depth)
		}
	}
	if timing.Wanted("strided") {
		const count = 16384
		b.outColumn = mpi.Strided(b.outFloats, count, 1, 4)
		b.inColumn = mpi.Strided(b.inFloats, count, 1, 4)
		b.Measure("strided", b.strided, count, 1)
	}
	if timing.Wanted("compute") {
		b.Measure("compute", b.compute, 4000, 1)
	}
	if timing.Wanted("collectives") {
		b.Measure("barrier", b.barrier, 0, 1)
		for bytes := 8; bytes <= 1<<21; bytes *= 512 {
			b.Measure("allreduce", b.allreduce, bytes, 1)
		}
		for bytes := 8; bytes <= 1<<21; bytes *= 512 {
			b.Measure("bcast", b.bcast, bytes, 1)
		}
		for bytes := 8; bytes <= 1<<16; bytes *= 8192 {
			b.Measure("alltoall", b.alltoall, bytes, 1)
		}
	}
	if timing.Wanted("window") {
		b.measureWindow()
	}
	if timing.Wanted("file") {
		b.measureFile()
	}
}
