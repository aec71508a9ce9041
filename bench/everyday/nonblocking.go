package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

func (b *bench) measureNonblocking() {
	b.Measure("iallreduce", b.iallreduce, 16, 1)
	b.Measure("iallreduce", b.iallreduce, 262144, 1)
	b.held[0] = must(mpi.AllreduceInit(b.world, b.out[:2], b.in[:2], mpi.Sum))
	b.Measure("allreduce-persistent", b.allreducePersistent, 16, 1)
	timing.Check(b.held[0].Free())
	b.Measure("ialltoall", b.ialltoall, 2048, 1)
	b.Measure("discovery", b.discovery, 64, 1)
}

func (b *bench) iallreduce(bytes int) {
	n := b.fill(bytes, 1)
	wait(mpi.Iallreduce(b.world, b.out[:n], b.in[:n], mpi.Sum))
	b.summed(n, b.size, "Iallreduce")
}

func (b *bench) allreducePersistent(bytes int) {
	n := b.fill(bytes, 1)
	timing.Check(b.held[0].Start())
	must(b.held[0].Wait())
	b.summed(n, b.size, "AllreduceInit")
}

func (b *bench) ialltoall(bytes int) {
	n := b.fill(bytes, b.size)
	wait(mpi.Ialltoall(b.world, b.out[:b.size*n], b.in[:b.size*n]))
	b.blocksArrived(n, b.size, "Ialltoall")
}

// discovery is a sparse exchange, where nobody knows who will write: synchronous sends, then a
// non-blocking barrier.
func (b *bench) discovery(bytes int) {
	n := b.fill(bytes, 1)
	tag := int(b.stamp) % 2
	b.receiveUntil(must(mpi.Issend(b.world, b.out[:n], b.right, tag)), n, tag)
	b.receiveUntil(must(b.world.Ibarrier()), n, tag)
	b.arrived(n, "discovery")
}

// receiveUntil takes messages from any rank until r is complete.
func (b *bench) receiveUntil(r mpi.Request, n, tag int) {
	for done := false; !done; {
		envelope, found, err := b.world.Iprobe(mpi.AnySource, tag)
		timing.Check(err)
		if found {
			must(mpi.Recv(b.world, b.in[:n], envelope.Source, tag))
		}
		_, done, err = r.Test()
		timing.Check(err)
	}
}
