package main

import (
	"unsafe"

	"github.com/highball-mpi/highball/mpi"
)

const (
	edge            = 48 // of a cube
	particles       = 1000
	lastOfParticles = 5*particles - 2 // the index of the last float64 that travels
)

type particle struct {
	Kind     int32
	Position [3]float64
	Charge   float64 // left behind
}

func (b *bench) measureTypes() {
	b.measureView("column", 16, 15*16, func(data []float64) mpi.View { return mpi.Strided(data, 16, 1, 16) })
	b.measureView("face-across", edge, edge*edge*edge-edge+1, corner(edge, edge, 2))
	b.measureView("face-along", edge, (edge-1)*edge*edge+2*edge-1, corner(edge, 2, edge))
	indexes := make([]int, 2000)
	for i := range indexes {
		indexes[i] = 9*i + i*i%5
	}
	b.measureView("indexed", 2000, indexes[1999]+2, func(data []float64) mpi.View { return mpi.Indexed(data, indexes, 3) })
	b.measureView("particles", particles, lastOfParticles, particlesIn)
	b.measurePacking()
	b.Measure("fresh-type", b.freshView, 32, 1)
}

// corner returns what makes the view of a box at the cube's origin.
func corner(size ...int) func([]float64) mpi.View {
	return func(cube []float64) mpi.View {
		return mpi.Subarray(cube, []int{edge, edge, edge}, []int{0, 0, 0}, size)
	}
}

// particlesIn takes a buffer's memory as particles, as the C program does.
func particlesIn(data []float64) mpi.View {
	return mpi.Fields(unsafe.Slice((*particle)(unsafe.Pointer(&data[0])), particles), "Kind", "Position")
}

func (b *bench) measurePacking() {
	out, in := particlesIn(b.out), particlesIn(b.in)
	var wire []byte
	b.Measure("pack", func(int) {
		b.stamp++
		b.out[lastOfParticles] = b.stamp
		wire = must(out.Pack(wire[:0]))
		must(in.Unpack(wire))
		b.arrived(lastOfParticles+1, "Pack")
	}, particles, 1)
}

func (b *bench) measureView(name string, n, last int, viewOf func([]float64) mpi.View) {
	out, in := viewOf(b.out), viewOf(b.in)
	b.Measure(name, func(int) { b.exchange(out, in, last) }, n, 1)
}

// freshView makes two views where C makes one type, since a view belongs to its slice.
func (b *bench) freshView(count int) {
	b.exchange(mpi.Strided(b.out, count, 2, 4), mpi.Strided(b.in, count, 2, 4), 4*count-3)
}

// exchange sends out to the right, and receives in from the left. Their last element has the index last.
func (b *bench) exchange(out, in mpi.View, last int) {
	b.stamp++
	b.out[last] = b.stamp
	must(out.Sendrecv(b.world, b.right, 0, in, b.left, 0))
	b.arrived(last+1, "a view")
}
