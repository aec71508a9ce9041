package bind

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/comm"
)

// facts lets the fronts answer the calls that abi/api/calls marks as published.
var facts crossing.Facts

func commFact(c *comm.Comm) crossing.Fact {
	return crossing.Fact{Size: c.Size(), Origin: c.Rank(), Inter: c.IsInter(), Attributes: unsafe.Pointer(&c.Attributes)}
}

func typeFact(t *typeObject) crossing.Fact {
	return crossing.Fact{Size: t.Size(), Origin: t.LowerBound(), Extent: t.Extent()}
}
