package bind

import (
	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
)

// facts lets the fronts answer for a communicator's rank and size, and a datatype's size and extent.
var facts crossing.Facts

func commFact(c *comm.Comm) crossing.Fact { return crossing.Fact{Size: c.Size(), Origin: c.Rank()} }

func typeFact(t *typeObject) crossing.Fact {
	return crossing.Fact{Size: t.Size(), Origin: t.LowerBound(), Extent: t.Extent()}
}
