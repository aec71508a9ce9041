package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Kind is one of the standard's collective operations.
type Kind uint8

// The collectives, each with the fields of a [Call] that it reads.
const (
	Barrier            Kind = iota
	Bcast                   // Root; Receive is the buffer on every rank, the root too
	Gather                  // Root, Send; at the root, Receive
	Gatherv                 // as Gather; at the root, ReceiveLayout
	Scatter                 // Root, Receive; at the root, Send
	Scatterv                // as Scatter; at the root, SendLayout
	Allgather               // Send, Receive
	Allgatherv              // Send, Receive, ReceiveLayout
	Alltoall                // Send, Receive
	Alltoallv               // Send, SendLayout, Receive, ReceiveLayout
	Alltoallw               // as Alltoallv, with Types in the layouts
	Reduce                  // Root, Op, Send; at the root, Receive
	Allreduce               // Op, Send, Receive
	ReduceScatterBlock      // Op, Receive, and the address in Send
	ReduceScatter           // as ReduceScatterBlock, with the Counts of ReceiveLayout for Receive.Count
	Scan                    // Op, Send, Receive
	Exscan                  // Op, Send, Receive; rank 0's Receive is never written

	// These are like their namesakes, with a block for each neighbour, and never in place.
	NeighborAllgather
	NeighborAllgatherv
	NeighborAlltoall
	NeighborAlltoallv
	NeighborAlltoallw
)

// The calls for which the library runs collectives of its own. They serve only as [Call.For].
const (
	CommDup Kind = NeighborAlltoallw + 1 + iota
	CommSplit
	CommCreate
	IntercommCreate
	IntercommMerge
	Finalize
	CommSplitType
	CartCreate
	CartSub
	GraphCreate
	DistGraphCreate
	DistGraphCreateAdjacent
	WinCreate
	WinFence
	WinFree
	FileOpen
	FileClose
	FileSetSize
	FilePreallocate
	FileSetView
	FileSeekShared
	FileSetAtomicity
	FileSync
	FileReadAll
	FileWriteAll
	FileReadOrdered
	FileWriteOrdered
	CommCreateGroup
	CommCreateFromGroup
	IntercommCreateFromGroups
	CommSpawn
	CommAccept
	CommConnect
	CommJoin
	CommDisconnect
)

// Rooted reports whether a collective has a root.
func (k Kind) Rooted() bool {
	return k.in(1<<Bcast | 1<<Gather | 1<<Gatherv | 1<<Scatter | 1<<Scatterv | 1<<Reduce)
}

// Reduces reports whether a collective has an operation.
func (k Kind) Reduces() bool { return k >= Reduce && k <= Exscan }

func (k Kind) in(set uint64) bool { return set>>(k%64)&1 != 0 }

// A Call is one rank's arguments to a collective.
//
// Where a buffer holds a block for each rank, its Count is that of one block, as in MPI.
// With a layout its Count is ignored, and so is its Type if the layout has Types.
type Call struct {
	Kind Kind
	// For is the program's call, if this one only serves it. On an intercommunicator it is then a
	// Bcast or an Allgather among the ranks of both groups, numbered with the local ones first.
	For Kind
	// InPlace says that this rank passed MPI_IN_PLACE. Send and SendLayout are then ignored,
	// except at the root of a scatter, where Receive is.
	InPlace bool
	Root    int
	Op      *reduce.Op

	Send, Receive             datatype.Buffer
	SendLayout, ReceiveLayout *Layout
}

// A Layout places each rank's block in a buffer. It must not change while a collective uses it.
type Layout struct {
	Counts        []int
	Displacements []int            // in extents of the buffer's type; in bytes if there are Types
	Types         []*datatype.Type // for Alltoallw only

	// Blocks, if not nil, stands for all the above, and for the buffer: each may lie anywhere.
	// It serves only NeighborAlltoallw.
	Blocks []datatype.Buffer
}

// input returns the buffer that holds what this rank contributes.
func (c *Call) input() datatype.Buffer {
	if c.InPlace {
		return c.Receive
	}
	return c.Send
}

func (c *Call) sendBlock(rank int) datatype.Buffer {
	return c.SendLayout.block(c.Send, rank)
}

func (c *Call) receiveBlock(rank int) datatype.Buffer {
	return c.ReceiveLayout.block(c.Receive, rank)
}

// contribution returns the block that rank, which is the caller, gives to a gather.
func (c *Call) contribution(rank int) datatype.Buffer {
	if c.InPlace {
		return c.receiveBlock(rank)
	}
	return c.Send
}

// block returns rank's block of b. A nil layout is the regular one.
func (l *Layout) block(b datatype.Buffer, rank int) datatype.Buffer {
	switch {
	case l == nil:
		return blocks(b, rank, 1)
	case l.Blocks != nil:
		return l.Blocks[rank]
	case l.Types == nil:
		return elements(b, l.Displacements[rank], l.Counts[rank])
	}
	b.Count, b.Type = l.Counts[rank], l.Types[rank]
	return b.Shift(l.Displacements[rank])
}

// blocks returns n neighbouring blocks of a regular buffer, whose first block is b.
func blocks(b datatype.Buffer, first, n int) datatype.Buffer {
	return elements(b, first*b.Count, n*b.Count)
}

// elements returns count elements, starting first extents from b's start, whatever b's own count.
func elements(b datatype.Buffer, first, count int) datatype.Buffer {
	return b.Slice(first, count)
}

// bytesReceived returns the size of n blocks of Receive, from first on, round a ring of size ranks.
func (c *Call) bytesReceived(first, n, size int) int {
	if c.ReceiveLayout == nil {
		return n * c.Receive.Size()
	}
	count := 0
	for i := range n {
		count += c.receiveCount((first + i) % size)
	}
	return count * c.Receive.Type.Size()
}

// receiveCount returns the number of elements in rank's block of Receive.
func (c *Call) receiveCount(rank int) int {
	if c.ReceiveLayout == nil {
		return c.Receive.Count
	}
	return c.ReceiveLayout.Counts[rank]
}
