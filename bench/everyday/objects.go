package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

func (b *bench) measureObjects() {
	b.Skip("attribute", 0) // a Comm has no attributes
	b.Measure("comm-dup", b.duplicate, 0, 1)
	b.Measure("comm-split", b.split, 0, 1)
}

func (b *bench) duplicate(int) { b.useAndFree(must(b.world.Dup())) }

func (b *bench) split(color int) { b.useAndFree(must(b.world.Split(color, -b.rank))) }

func (b *bench) useAndFree(made *mpi.Comm) {
	b.one[0], b.members[0] = 1, 0
	timing.Check(mpi.Allreduce(made, b.one[:], b.members[:], mpi.Sum))
	timing.Require(int(b.members[0]) == b.size, "a new communicator")
	timing.Check(made.Free())
}
