package coll

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// spread is a broadcast or a scatter: the root posts a piece of each block in every round. The
// others go by the size in its label, so a wrong count of theirs cannot put them out of step.
func (b *boards) spread(c *Call) (done bool, err error) {
	parts, part := 1, 0
	if c.Kind == Scatter {
		parts, part = b.size, b.rank
	}
	if b.rank == c.Root {
		return b.spreadFromRoot(c, parts)
	}
	b.awaitRoot(c)
	return b.spreadToHere(c, parts, part)
}

func (b *boards) awaitRoot(c *Call) {
	b.announce(b.nextPost(), labelOf(c, c.Receive.Size())|inlineTray)
	b.await(c.Root, b.Round)
}

// spreadToHere goes on from the root's first post.
func (b *boards) spreadToHere(c *Call, parts, part int) (done bool, err error) {
	for from := 0; ; b.awaitRoot(c) {
		p := b.posted(c.Root)
		if b.foreign(p, c.Kind) {
			return true, b.errForeign(c.Root)
		}
		size := p.Label.Size()
		step := b.step(size, parts)
		if step == 0 {
			return false, nil
		}
		n := min(step, size-from)
		c.Receive.Unpack(b.payload(c.Root, part*n, n), from)
		if from += n; from >= size {
			return true, checkFit(size, c.Receive.Size())
		}
	}
}

func (b *boards) spreadFromRoot(c *Call, parts int) (done bool, err error) {
	source := &c.Receive
	if c.Kind == Scatter {
		source = &c.Send
	}
	size := source.Size()
	step := b.step(size, parts)
	for from := 0; ; {
		n := min(step, size-from)
		b.postPieces(source, parts, from, n)
		b.publish(labelOf(c, size))
		if step == 0 {
			return false, nil
		}
		if from += n; from == size {
			break
		}
	}
	if c.Kind == Scatter && !c.InPlace {
		datatype.Copy(c.Receive, blocks(c.Send, b.rank, 1))
		err = checkFit(size, c.Receive.Size())
	}
	return true, err
}

// postPieces begins a round with n bytes of the source, or of each other rank's block of it.
func (b *boards) postPieces(source *datatype.Buffer, parts, from, n int) {
	space := b.begin(parts * n)
	if parts == 1 {
		source.Pack(space, from)
		return
	}
	for rank := range parts {
		if rank != b.rank {
			blocks(*source, rank, 1).Pack(space[rank*n:][:n], from)
		}
	}
}

// collect is a gather, an allgather or an alltoall: all post a piece of each block in every round.
func (b *boards) collect(c *Call) (done bool, err error) {
	source, parts, part := &c.Send, 1, 0
	if c.Kind == Alltoall {
		parts, part = b.size, b.rank
	}
	if c.InPlace {
		own := blocks(c.Receive, b.rank-part, 1)
		source = &own
	}
	size, gathers := source.Size(), c.Kind == Gather
	step, reads := b.step(size, parts), !gathers || b.rank == c.Root
	for from := 0; ; {
		n := min(step, size-from)
		if gathers && reads {
			b.begin(0)
		} else {
			b.postPieces(source, parts, from, n)
		}
		b.publish(labelOf(c, size))
		if from == 0 && reads && step > 0 && !c.InPlace {
			datatype.Copy(blocks(c.Receive, b.rank, 1), blocks(*source, part, 1))
		}
		if reads || from == 0 && n < size {
			if err := b.meet(c.Kind); err != nil {
				return true, err
			}
			if err := b.agreed(size); err != nil {
				return true, b.collectUnequal(c, parts, part, size, err)
			}
		}
		if step == 0 {
			return false, nil
		}
		for rank := 0; reads && rank < b.size; rank++ {
			if rank != b.rank {
				blocks(c.Receive, rank, 1).Unpack(b.payload(rank, part*n, n), from)
			}
		}
		if from += n; from == size {
			break
		}
	}
	if reads {
		err = checkFit(size, c.Receive.Size())
	}
	return true, err
}

// collectUnequal ends a call whose ranks gave different sizes. If each block came whole, it is
// delivered as a message would be. Otherwise the result is the given error.
func (b *boards) collectUnequal(c *Call, parts, part, longest int, unequal error) error {
	for rank := range b.size {
		longest = max(longest, b.posted(rank).Label.Size())
	}
	if b.step(longest, parts) < longest || exchangesDirectly(c, longest) {
		return unequal
	}
	for rank := range b.size {
		if rank != b.rank {
			n := b.posted(rank).Label.Size()
			blocks(c.Receive, rank, 1).Unpack(b.payload(rank, part*n, n), 0)
		}
	}
	return checkFit(longest, c.Receive.Size())
}

func checkFit(size, room int) error {
	if size > room {
		return errTruncated(size, room)
	}
	return nil
}

func errTruncated(size, room int) error {
	return mpierr.New(mpierr.Truncate,
		"message truncated: a block of %d bytes does not fit the %d bytes given for it", size, room)
}

func errShort(rank, size, due int) error {
	return mpierr.New(mpierr.Truncate, "the ranks' counts differ: rank %d sent %d bytes where %d were due", rank, size, due)
}

func errUnequal(rank, theirs, ours int) error {
	return mpierr.New(mpierr.Truncate,
		"the ranks' counts differ: rank %d gave %d bytes, and this rank %d", rank, theirs, ours)
}
