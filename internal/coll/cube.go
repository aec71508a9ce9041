package coll

import (
	"math/bits"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A cube fits a team to the largest hypercube within it. The first ranks pair off with their
// neighbours, and one of each pair stands for both, so the corners are still in rank order.
type cube struct {
	corners int // a power of two
	pairs   int // corners below this stand for two ranks
	root    int // a rank that must have a corner
}

func newCube(size, root int) cube {
	corners := 1 << (bits.Len(uint(size)) - 1)
	return cube{corners: corners, pairs: size - corners, root: root}
}

// corner returns the corner that stands for rank.
func (q cube) corner(rank int) int {
	if q.paired(rank) {
		return rank / 2
	}
	return rank - q.pairs
}

// rank returns the rank at a corner.
func (q cube) rank(corner int) int {
	switch {
	case corner >= q.pairs:
		return corner + q.pairs
	case corner == q.root/2:
		return q.root
	}
	return 2 * corner
}

// paired reports whether rank shares its corner with rank^1.
func (q cube) paired(rank int) bool { return rank < 2*q.pairs }

// outside reports whether rank leaves the work to its partner.
func (q cube) outside(rank int) bool { return q.paired(rank) && q.rank(rank/2) != rank }

// absorb returns the operand of this rank's corner: in, or else in merged with its partner's,
// which is received through scratch area 0 and left in dst.
func (q cube) absorb(v *view, op *reduce.Op, dst, in datatype.Buffer) datatype.Buffer {
	if !q.paired(v.rank) {
		return in
	}
	theirs := v.scratchFor(0, in.Type, in.Count)
	v.receive(v.rank^1, theirs)
	v.wait()
	v.merge(op, dst, in, theirs, v.rank^1)
	return dst
}

// delegate is the whole of an allreduce for a rank outside the cube.
func delegate(v *view, in, out datatype.Buffer) {
	v.send(v.rank^1, in)
	v.wait() // in place, the two buffers are one
	v.receive(v.rank^1, out)
}

// share returns the elements that a corner keeps when count of them have been halved along each
// dimension up to that of bit.
func share(count, corner, bit int) span {
	s := span{0, count}
	for b := 1; b <= bit; b *= 2 {
		if half := s.count / 2; corner&b == 0 {
			s.count = half
		} else {
			s = span{s.first + half, s.count - half}
		}
	}
	return s
}

// The chunks in a pass of halving. Each exchange is half as long or less, and over a network should
// outweigh a rendezvous. A reduce must stage its results too, so it takes less at a time.
const (
	allreduceChunks = 8
	reduceChunks    = 2
)

// halve leaves each corner's share of the result in its dst, receiving through scratch area 0. It starts
// with the nearest corners, so each merge is of two neighbouring runs of ranks.
func (q cube) halve(v *view, op *reduce.Op, dst, in datatype.Buffer) {
	mine, corner := q.absorb(v, op, dst, in), q.corner(v.rank)
	for bit := 1; bit < q.corners; bit *= 2 {
		peer := q.rank(corner ^ bit)
		keep, give := share(in.Count, corner, bit), share(in.Count, corner^bit, bit)
		theirs := v.scratchFor(0, in.Type, keep.count)
		v.exchange(peer, give.of(mine), peer, theirs)
		v.merge(op, keep.of(dst), keep.of(mine), theirs, peer)
		mine = dst
	}
	v.copy(dst, mine) // for a team of one
}
