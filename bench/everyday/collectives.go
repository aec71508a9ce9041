package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

func (b *bench) measureCollectives() {
	b.Measure("allreduce", b.allreduce, 128, 1)
	b.Measure("allreduce", b.allreduce, 65536, 1)
	b.Measure("allreduce-lor", b.converged, 0, 1)
	b.Measure("allreduce-maxloc", b.maxloc, 0, 1)
	b.Measure("allreduce-user", b.userOp, 32, 1)
	b.Measure("bcast", b.bcast, 256, 1)
	b.Measure("bcast", b.bcast, 65536, 1)
	for bytes := 8; bytes <= 32768; bytes *= 4096 {
		b.Measure("reduce", b.reduce, bytes, 1)
		b.Measure("allgather", b.allgather, bytes, 1)
		b.Measure("gather", b.gather, bytes, 1)
		b.Measure("alltoallv", b.alltoallv, bytes, 1)
	}
	b.Measure("allgatherv", b.allgatherv, 1024, 1)
	b.Measure("scatterv", b.scatterv, 1024, 1)
	b.Measure("reduce-scatter", b.reduceScatter, 16384, 1)
	b.Measure("scan", b.scan, 8, 1)
	b.Measure("neighbor-alltoall", b.neighbors, 512, 1)
}

func (b *bench) blocksArrived(n, blocks int, test string) {
	timing.Require(b.in[n-1] == b.stamp && b.in[blocks*n-1] == b.stamp, test)
}

func (b *bench) summed(n, ranks int, test string) {
	timing.Require(b.in[n-1] == b.stamp*float64(ranks), test)
}

func (b *bench) nextRoot() int { return int(b.stamp) % b.size }

func (b *bench) allreduce(bytes int) {
	n := b.fill(bytes, 1)
	timing.Check(mpi.Allreduce(b.world, b.out[:n], b.in[:n], mpi.Sum))
	b.summed(n, b.size, "Allreduce")
}

func (b *bench) converged(int) {
	b.flag[0] = b.rank == 1
	timing.Check(mpi.Allreduce(b.world, b.flag[:], b.flag[:], mpi.Or))
	timing.Require(b.flag[0], "Or")
}

type located struct {
	value float64
	at    int32
}

// maxLocated is MPI_MAXLOC, which package mpi leaves to a function.
var maxLocated = mpi.CommutativeOpFunc(func(a, b located) located {
	if a.value > b.value || a.value == b.value && a.at < b.at {
		return a
	}
	return b
})

func (b *bench) maxloc(int) {
	b.mine[0], b.best[0] = located{float64(b.rank), int32(b.rank)}, located{}
	timing.Check(mpi.Allreduce(b.world, b.mine[:], b.best[:], maxLocated))
	timing.Require(int(b.best[0].at) == b.size-1, "the location of the maximum")
}

// keepLargest compares as everyday.c does. The built-in max would also look for NaNs.
var keepLargest = mpi.CommutativeOpFunc(func(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
})

func (b *bench) userOp(bytes int) {
	n := b.fill(bytes, 1)
	timing.Check(mpi.Allreduce(b.world, b.out[:n], b.in[:n], keepLargest))
	b.arrived(n, "a user's operation")
}

func (b *bench) reduce(bytes int) {
	n := b.fill(bytes, 1)
	root := b.nextRoot()
	timing.Check(mpi.Reduce(b.world, b.out[:n], b.in[:n], mpi.Sum, root))
	if b.rank == root {
		b.summed(n, b.size, "Reduce")
	}
}

func (b *bench) bcast(bytes int) {
	n := b.fill(bytes, 1)
	root := b.nextRoot()
	if b.rank == root {
		timing.Check(mpi.Bcast(b.world, b.out[:n], root))
		return
	}
	timing.Check(mpi.Bcast(b.world, b.in[:n], root))
	b.arrived(n, "Bcast")
}

func (b *bench) allgather(bytes int) {
	n := b.fill(bytes, 1)
	timing.Check(mpi.Allgather(b.world, b.out[:n], b.in[:b.size*n]))
	b.blocksArrived(n, b.size, "Allgather")
}

func (b *bench) gather(bytes int) {
	n := b.fill(bytes, 1)
	root := b.nextRoot()
	timing.Check(mpi.Gather(b.world, b.out[:n], b.in[:b.size*n], root))
	if b.rank == root {
		b.blocksArrived(n, b.size, "Gather")
	}
}

// spread counts n elements for each rank. The steps that use it wait for a non-blocking collective,
// since the blocking forms do more than C's: they exchange the counts, and allocate their results.
func (b *bench) spread(n int) int {
	counts := b.counts
	for rank := range counts {
		counts[rank] = n
	}
	return n
}

func (b *bench) allgatherv(bytes int) {
	n := b.spread(b.fill(bytes, 1))
	wait(mpi.Iallgatherv(b.world, b.out[:n], b.in[:b.size*n], b.counts))
	b.blocksArrived(n, b.size, "Iallgatherv")
}

func (b *bench) scatterv(bytes int) {
	n := b.spread(b.fill(bytes, b.size))
	wait(mpi.Iscatterv(b.world, b.out[:b.size*n], b.counts, b.in[:n], b.nextRoot()))
	b.arrived(n, "Iscatterv")
}

func (b *bench) alltoallv(bytes int) {
	n := b.spread(b.fill(bytes, b.size))
	wait(mpi.Ialltoallv(b.world, b.out[:b.size*n], b.counts, b.in[:b.size*n], b.counts))
	b.blocksArrived(n, b.size, "Ialltoallv")
}

func (b *bench) reduceScatter(bytes int) {
	n := b.fill(bytes, b.size)
	timing.Check(mpi.ReduceScatter(b.world, b.out[:b.size*n], b.in[:n], mpi.Sum))
	b.summed(n, b.size, "ReduceScatter")
}

func (b *bench) scan(bytes int) {
	n := b.fill(bytes, 1)
	timing.Check(mpi.Scan(b.world, b.out[:n], b.in[:n], mpi.Sum))
	b.summed(n, b.rank+1, "Scan")
}

func (b *bench) neighbors(bytes int) {
	n := b.fill(bytes, 2)
	timing.Check(mpi.NeighborAlltoall(b.ring, b.out[:2*n], b.in[:2*n]))
	b.blocksArrived(n, 2, "NeighborAlltoall")
}
