package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

const edge = 48 // of a cube

func (b *bench) measureTypes() {
	b.measureView("column", 16, 15*16, func(data []float64) mpi.View { return mpi.Strided(data, 16, 1, 16) })
	b.measureView("face-across", edge, edge*edge*edge-edge+1, corner(edge, edge, 2))
	b.measureView("face-along", edge, (edge-1)*edge*edge+2*edge-1, corner(edge, 2, edge))
	b.Skip("indexed", 2000)   // no view takes a list of indices
	b.Skip("particles", 1000) // nor some fields of a struct
	b.Skip("pack", 1000)      // and a view can't be packed
	b.Measure("fresh-type", b.freshView, 32, 1)
}

// corner returns what makes the view of a box at the cube's origin.
func corner(size ...int) func([]float64) mpi.View {
	return func(cube []float64) mpi.View {
		return mpi.Subarray(cube, []int{edge, edge, edge}, []int{0, 0, 0}, size)
	}
}

func (b *bench) measureView(name string, n, last int, viewOf func([]float64) mpi.View) {
	out, in := viewOf(b.out), viewOf(b.in)
	b.Measure(name, func(int) { b.exchange(out, in, last) }, n, 1)
}

// freshView makes two views where C makes one type, since a view belongs to its slice.
func (b *bench) freshView(count int) {
	b.exchange(mpi.Strided(b.out, count, 2, 4), mpi.Strided(b.in, count, 2, 4), 4*count-3)
}

// exchange stands for Sendrecv, which views lack. The last element that they cover has the index last.
func (b *bench) exchange(out, in mpi.View, last int) {
	b.stamp++
	b.out[last] = b.stamp
	b.pending.Add(in.Irecv(b.world, b.left, 0))
	b.pending.Add(out.Isend(b.world, b.right, 0))
	timing.Check(b.pending.Wait())
	b.arrived(last+1, "a view")
}
