package coll

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// These are the commonest calls, where all that a rank posts is of a predefined type with no gaps,
// and fits in the post. They post just what the general forms would, so each rank decides alone.
// What counts is the work before the post and after the last arrival: the rest is done in between.

// plain reports whether the elements of b are all of the bytes from its start.
func plain(b *datatype.Buffer) bool { return b.Type.Predefined() && b.Type.Dense() }

func start(b *datatype.Buffer) unsafe.Pointer { return b.Pointer(0) }

// copyShort spares a single word the call that copy makes.
func copyShort(dst, src unsafe.Pointer, n int) {
	if n == 8 {
		*(*[8]byte)(dst) = *(*[8]byte)(src)
	} else {
		copy(unsafe.Slice((*byte)(dst), n), unsafe.Slice((*byte)(src), n))
	}
}

func (b *boards) barrier() error {
	b.announce(b.nextPost(), label(Barrier)<<3|inlineTray)
	return b.meet(Barrier)
}

func (b *boards) bcast(c *Call) (done bool, err error) {
	size := c.Receive.Size()
	if size == 0 || size > maxInline || !plain(&c.Receive) {
		return b.spread(c)
	}
	p := b.nextPost()
	if b.rank == c.Root {
		copyShort(unsafe.Pointer(&p.Payload), start(&c.Receive), size)
		b.announce(p, labelOf(c, size)|inlineTray)
		return true, nil
	}
	l := labelOf(c, size) | inlineTray
	b.announce(p, l)
	if p = b.await(c.Root, b.Round); p.Label != l || p.Stamp != b.Stamp {
		return b.spreadToHere(c, 1, 0)
	}
	copyShort(start(&c.Receive), unsafe.Pointer(&p.Payload), size)
	return true, nil
}

func (b *boards) alltoall(c *Call) (done bool, err error) {
	size := c.Receive.Size()
	sent := size
	if !c.InPlace {
		sent = c.Send.Size()
	}
	if exchangesDirectly(c, sent) {
		return b.alltoallDirectly(c, sent)
	}
	if c.InPlace || size == 0 || size*b.size > maxInline || sent != size || !plain(&c.Send) || !plain(&c.Receive) {
		return b.collect(c)
	}
	p, own, in, out := b.nextPost(), b.rank*size, start(&c.Send), start(&c.Receive)
	for at := 0; at < size*b.size; at += size {
		copyShort(unsafe.Pointer(&p.Payload[at]), unsafe.Add(in, at), size)
	}
	b.announce(p, labelOf(c, size)|inlineTray)
	copyShort(unsafe.Add(out, own), unsafe.Add(in, own), size)
	for rank := range b.size {
		if rank == b.rank {
			continue
		}
		if p = b.await(rank, b.Round); p.Label.Size() != size || b.foreign(p, Alltoall) {
			if err := b.meet(Alltoall); err != nil {
				return true, err
			}
			return true, b.collectUnequal(c, b.size, b.rank, size, b.agreed(size))
		}
		copyShort(unsafe.Add(out, rank*size), unsafe.Pointer(&p.Payload[own]), size)
	}
	b.Reached = b.Round
	return true, nil
}

func (b *boards) allreduce(c *Call) (done bool, err error) {
	in, out := &c.Send, &c.Receive
	if c.InPlace {
		in = out
	}
	size := in.Size()
	if size == 0 || size > maxInline || !plain(in) || c.Op.User() {
		return b.reduce(c)
	}
	p := b.nextPost()
	if p.Round != b.Round {
		copyShort(unsafe.Pointer(&p.Payload), start(in), size)
	}
	b.announce(p, labelOf(c, size)|inlineTray)
	if b.size > 2 {
		return true, b.foldWhole(c, in, size)
	}
	left, right := *in, datatype.At(unsafe.Pointer(&b.posted(1-b.rank).Payload), in.Count, in.Type)
	if b.rank == 1 {
		left, right = right, left
	}
	if p = b.await(1-b.rank, b.Round); b.foreign(p, Allreduce) {
		return true, b.errForeign(1 - b.rank)
	}
	if p.Label.Size() != size {
		return true, b.agreed(size)
	}
	b.Reached = b.Round
	c.Op.Apply(*out, left, right)
	return true, nil
}
