package comm

import (
	"cmp"
	"strconv"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// The hot paths ask one cheap question, and leave the telling apart of ProcNull and the
// various mistakes to the check functions.

// canSend reports whether dest is a real rank and all is in order.
func (c *Comm) canSend(dest, tag int) bool {
	return uint(dest) < uint(c.reach) && uint(tag) <= MaxTag && !c.process.finalized.Load() && !c.Revoked()
}

// canReceive reports whether source is a real rank or AnySource, and all is in order.
func (c *Comm) canReceive(source, tag int) bool {
	return source >= AnySource && source < c.reach && (uint(tag) <= MaxTag || tag == AnyTag) && c.live()
}

// canExchange is canSend and canReceive, but allows ProcNull, as at the edge of a grid.
func (c *Comm) canExchange(dest, sendTag, source, recvTag int) bool {
	return (uint(dest) < uint(c.reach) || dest == ProcNull) && uint(sendTag) <= MaxTag &&
		(source >= AnySource && source < c.reach || source == ProcNull) && (uint(recvTag) <= MaxTag || recvTag == AnyTag) && c.live()
}

// Usable reports whether CheckUsable would pass.
func (c *Comm) Usable() bool { return c.reach > 0 && !c.process.finalized.Load() }

// live reports whether c is usable, and not revoked.
func (c *Comm) live() bool { return c.Usable() && !c.Revoked() }

func (c *Comm) checkLive() error { return cmp.Or(c.CheckUsable(), c.checkRevoked()) }

// CheckUsable refuses a communicator that is freed or not ready, or whose process has finalized.
func (c *Comm) CheckUsable() error {
	if c.Usable() {
		return nil
	}
	return c.whyUnusable()
}

func (c *Comm) whyUnusable() error {
	switch {
	case c.process.finalized.Load():
		return errFinalized()
	case c.freed:
		return mpierr.New(mpierr.Comm, "the communicator has been freed")
	case c.failed:
		return mpierr.New(mpierr.Comm, "the request that was to duplicate the communicator has failed")
	}
	return mpierr.New(mpierr.Comm, "the communicator is not ready: the request that duplicates it has not completed")
}

func (c *Comm) checkSend(dest, tag int) error {
	switch {
	case !c.Usable():
		return c.whyUnusable()
	case dest != ProcNull && uint(dest) >= uint(c.reach):
		return c.noSuchRank(mpierr.Rank, "destination", dest)
	}
	return checkTag(tag)
}

func (c *Comm) checkReceive(source, tag int) error {
	switch {
	case !c.Usable():
		return c.whyUnusable()
	case source != ProcNull && source != AnySource && uint(source) >= uint(c.reach):
		return c.noSuchRank(mpierr.Rank, "source", source)
	case tag == AnyTag:
		return nil
	}
	return checkTag(tag)
}

// checkBlockingReceive also serves probes, which have no request to carry a revocation either.
func (c *Comm) checkBlockingReceive(source, tag int) error {
	return cmp.Or(c.checkReceive(source, tag), c.checkRevoked())
}

func checkTag(tag int) error {
	if tag == AnyTag {
		return mpierr.New(mpierr.Tag, "the tag has the value of MPI_ANY_TAG, which is only for receiving")
	}
	if uint(tag) > MaxTag {
		return mpierr.New(mpierr.Tag, "tag %d is not between 0 and %d", tag, MaxTag)
	}
	return nil
}

func (c *Comm) noSuchRank(class mpierr.Class, role string, rank int) error {
	where := c.describe()
	if c.IsInter() {
		where = "the remote group of " + where
	}
	return mpierr.New(class, "%s %s is not a rank of %s, which has ranks 0 to %d", role, describeRank(rank), where, c.peers.Size()-1)
}

// describeRank names a special rank, since each ABI has its own number for it.
func describeRank(rank int) string {
	switch rank {
	case AnySource:
		return "with the value of MPI_ANY_SOURCE"
	case ProcNull:
		return "with the value of MPI_PROC_NULL"
	case Root:
		return "with the value of MPI_ROOT"
	}
	return strconv.Itoa(rank)
}
