package main

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
)

// neighbourBlocks describes a buffer with count elements for each of so many neighbours. With
// none it holds nothing, and so may be null.
func neighbourBlocks(n names, a address, count int, t *datatype.Type, neighbours int) blocks {
	return dataAt(n, a, min(neighbours, 1)*count, t)
}

func mpiNeighborAllgather(c *collective, send address, sendCount int, sendType *datatype.Type, recv address, recvCount int, recvType *datatype.Type) {
	c.exchange(coll.NeighborAllgather,
		neighbourBlocks("sendbuf", send, sendCount, sendType, lengthByOutedges(c.comm)),
		neighbourBlocks("recvbuf", recv, recvCount, recvType, lengthByInedges(c.comm)))
}

func mpiNeighborAlltoall(c *collective, send address, sendCount int, sendType *datatype.Type, recv address, recvCount int, recvType *datatype.Type) {
	mpiNeighborAllgather(c, send, sendCount, sendType, recv, recvCount, recvType)
	c.Kind = coll.NeighborAlltoall
}

func mpiNeighborAllgatherv(c *collective, send address, count int, t *datatype.Type, recv vblocks) {
	mpiAllgatherv(c, neighbourBlocks("sendbuf", send, count, t, lengthByOutedges(c.comm)), recv)
	c.Kind = coll.NeighborAllgatherv
}

func mpiNeighborAlltoallv(c *collective, send, recv vblocks) {
	c.exchangeBlocks(coll.NeighborAlltoallv, send, recv)
}

func mpiNeighborAlltoallw(c *collective, send, recv wblocks) {
	c.exchangeBlocks(coll.NeighborAlltoallw, send, recv)
}
