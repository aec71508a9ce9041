package bind

import (
	"github.com/highball-mpi/highball/internal/datatype"
)

// neighbourBlocks describes a buffer with count elements for each of so many neighbours. With
// none it holds nothing, and so may be null.
func neighbourBlocks(n names, a address, count int, t *datatype.Type, neighbours int) blocks {
	return dataAt(n, a, min(neighbours, 1)*count, t)
}

func MPI_Neighbor_allgather(c *Collective, send address, sendCount int, sendType *datatype.Type, recv address, recvCount int, recvType *datatype.Type) {
	c.exchange(neighbourBlocks("sendbuf", send, sendCount, sendType, LengthByOutedges(c.Comm)),
		neighbourBlocks("recvbuf", recv, recvCount, recvType, LengthByInedges(c.Comm)))
}

func MPI_Neighbor_allgatherv(c *Collective, send address, count int, t *datatype.Type, recv Vblocks) {
	MPI_Allgatherv(c, neighbourBlocks("sendbuf", send, count, t, LengthByOutedges(c.Comm)), recv)
}
