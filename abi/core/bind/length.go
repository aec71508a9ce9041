package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
)

// The lengths of arrays that follow from a communicator, in the order of api.CommLengths.
var commLengths = [...]func(*comm.Comm) int{LengthByComm, LengthByMembers, LengthByInedges, LengthByOutedges, LengthByCartdims, LengthBySpawned}

func LengthByComm(c *comm.Comm) int     { return c.Senders().Size() }
func LengthByMembers(c *comm.Comm) int  { return c.Size() }
func LengthByCartdims(c *comm.Comm) int { return len(arg.Must(c.Cart()).Dims) }

func LengthBySpawned(c *comm.Comm) int { return c.Spawned }

func LengthByInedges(c *comm.Comm) int {
	in, _ := degrees(c)
	return in
}

func LengthByOutedges(c *comm.Comm) int {
	_, out := degrees(c)
	return out
}

func degrees(c *comm.Comm) (in, out int) { return arg.Must(c, c.CheckNeighbours()).Degrees() }

// ServeArrayLength tells a front how much of an array to translate. If the call is wrong,
// its own entry says so.
func ServeArrayLength(f *crossing.Frame) error {
	h, rule, length := f.Args[0], f.Args[1], arg.Pointer[int32](f.Args[2])
	_ = arg.Try(func() {
		NeedRunning()
		*length = int32(commLengths[rule](AsComm("comm", h)))
	})
	return nil
}
