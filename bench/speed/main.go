// Speed is the Go twin of speed.c: the same tests, names, batches, checks and output.
//
//	speed [NAME...]    names: latency rate bandwidth match strided compute collectives window file (default: all)
//
// Each test checks the data that it moved. Point-to-point tests use the first and the last rank.
package main

import (
	"errors"
	"os"
	"slices"

	"github.com/highball-mpi/highball/mpi"
)

const (
	burst   = 64
	largest = 4 << 20 // bytes in one message
)

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() < 2 || world.Size() > 64 {
			return errors.New("speed: run with 2 to 64 ranks")
		}
		b := newBench(world)
		b.openGate()
		b.run(os.Args[1:])
		b.finish()
		return nil
	})
}

func (b *bench) run(names []string) {
	wanted := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }

	if wanted("latency") {
		for bytes := 8; bytes <= 1<<21; bytes *= 8 {
			b.measure("latency", b.pingPong, bytes, 2)
		}
	}
	if wanted("rate") {
		b.measure("rate", b.stream, 8, burst)
	}
	if wanted("bandwidth") {
		for bytes := 4096; bytes <= 1<<20; bytes *= 16 {
			b.measure("bandwidth", b.stream, bytes, burst)
		}
	}
	if wanted("match") {
		for depth := 300; depth <= 3000; depth *= 10 {
			b.tags = make([]int32, depth)
			b.measure("match", b.matchReversed, depth, depth)
		}
	}
	if wanted("strided") {
		const count = 16384
		b.outColumn = mpi.Strided(b.outFloats, count, 1, 4)
		b.inColumn = mpi.Strided(b.inFloats, count, 1, 4)
		b.measure("strided", b.strided, count, 1)
	}
	if wanted("compute") {
		b.measure("compute", b.compute, 4000, 1)
	}
	if wanted("collectives") {
		b.measure("barrier", b.barrier, 0, 1)
		for bytes := 8; bytes <= 1<<21; bytes *= 512 {
			b.measure("allreduce", b.allreduce, bytes, 1)
		}
		for bytes := 8; bytes <= 1<<21; bytes *= 512 {
			b.measure("bcast", b.bcast, bytes, 1)
		}
		for bytes := 8; bytes <= 1<<16; bytes *= 8192 {
			b.measure("alltoall", b.alltoall, bytes, 1)
		}
	}
	if wanted("window") {
		b.measureWindow()
	}
	if wanted("file") {
		b.measureFile()
	}
}

// check ends the job on an error, as C's default error handler does.
func check(err error) {
	if err != nil {
		mpi.Abort(1, err.Error())
	}
}

func require(holds bool, test string) {
	if !holds {
		mpi.Abort(1, "speed: wrong data in "+test)
	}
}
