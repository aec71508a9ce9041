package main

import (
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
)

// The lengths of arrays that follow from a communicator, in the order of api.CommLengths.
var commLengths = [...]func(*comm.Comm) int{lengthByComm, lengthByMembers, lengthByInedges, lengthByOutedges, lengthByCartdims, lengthBySpawned}

func lengthByComm(c *comm.Comm) int     { return c.Senders().Size() }
func lengthByMembers(c *comm.Comm) int  { return c.Size() }
func lengthByCartdims(c *comm.Comm) int { return len(orRefuse(c.Cart()).Dims) }

func lengthBySpawned(c *comm.Comm) int { return c.Spawned }

func lengthByInedges(c *comm.Comm) int {
	in, _ := degrees(c)
	return in
}

func lengthByOutedges(c *comm.Comm) int {
	_, out := degrees(c)
	return out
}

func degrees(c *comm.Comm) (in, out int) { return orRefuse(c, c.CheckNeighbours()).Degrees() }

// serveArrayLength tells a front how much of an array to translate. If the call is wrong,
// its own entry says so.
func serveArrayLength(f *crossing.Frame) error {
	h, rule, length := f.Args[0], f.Args[1], pointerTo[int32](f.Args[2])
	_ = refusalOf(func() {
		needRunning()
		*length = int32(commLengths[rule](asComm("comm", h)))
	})
	return nil
}

func sumOf(_ string, lengths []int) (sum int) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}

func lastOf(name string, lengths []int) int {
	if len(lengths) == 0 {
		return 0
	}
	return asLength(element(name, len(lengths)-1), lengths[len(lengths)-1])
}
