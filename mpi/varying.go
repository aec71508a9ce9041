package mpi

import (
	"cmp"
	"slices"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// The blocking forms first exchange the counts, and allocate what they return. The
// non-blocking forms cannot wait for that, so they are told the counts.

// Gatherv returns, at the root, every rank's send, whatever its length; elsewhere, nil.
func Gatherv[T any](c *Comm, send []T, root int) ([][]T, error) {
	defer recordWith(root, none, none).end()
	var counts []int
	if c.IsRoot(root) {
		counts = make([]int, c.peers())
	}
	if err := Gather(c, []int{len(send)}, counts, root); err != nil {
		return nil, err
	}
	recv, parts := allocate[T](counts)
	call := coll.Call{Kind: coll.Gatherv, Root: root}
	return parts, c.run(&call, describeGatherv(c, &call, send, recv, counts))
}

// Igatherv starts to put the ranks' send slices end to end in the root's recv; rank i's has
// counts[i] elements. Other ranks' recv and counts are ignored.
func Igatherv[T any](c *Comm, send, recv []T, counts []int, root int) (Request, error) {
	call := coll.Call{Kind: coll.Gatherv, Root: root}
	return c.start(&call, describeGatherv(c, &call, send, recv, counts))
}

// Allgatherv returns every rank's send, whatever its length.
func Allgatherv[T any](c *Comm, send []T) ([][]T, error) {
	defer record().end()
	counts := make([]int, c.peers())
	if err := Allgather(c, []int{len(send)}, counts); err != nil {
		return nil, err
	}
	recv, parts := allocate[T](counts)
	call := coll.Call{Kind: coll.Allgatherv}
	return parts, c.run(&call, describeGatherv(c, &call, send, recv, counts))
}

// Iallgatherv is an Igatherv to every rank.
func Iallgatherv[T any](c *Comm, send, recv []T, counts []int) (Request, error) {
	call := coll.Call{Kind: coll.Allgatherv}
	return c.start(&call, describeGatherv(c, &call, send, recv, counts))
}

// Scatterv returns the root's parts[i] on rank i. Other ranks' parts are ignored.
func Scatterv[T any](c *Comm, parts [][]T, root int) ([]T, error) {
	defer recordWith(root, none, none).end()
	var send []T
	var counts []int
	if c.IsRoot(root) {
		var err error
		if send, counts, err = join(c, parts); err != nil {
			return nil, locate(err)
		}
	}
	count := []int{0}
	if err := Scatter(c, counts, count, root); err != nil {
		return nil, err
	}
	recv := make([]T, count[0])
	call := coll.Call{Kind: coll.Scatterv, Root: root}
	return recv, c.run(&call, describeScatterv(c, &call, send, counts, recv))
}

// Iscatterv starts to deal out the root's send, of which rank i gets the next counts[i]
// elements. Other ranks' send and counts are ignored.
func Iscatterv[T any](c *Comm, send []T, counts []int, recv []T, root int) (Request, error) {
	call := coll.Call{Kind: coll.Scatterv, Root: root}
	return c.start(&call, describeScatterv(c, &call, send, counts, recv))
}

// Alltoallv sends parts[i] to rank i, and returns what each rank sent to this one.
func Alltoallv[T any](c *Comm, parts [][]T) ([][]T, error) {
	defer record().end()
	send, sendCounts, err := join(c, parts)
	if err != nil {
		return nil, locate(err)
	}
	recvCounts := make([]int, c.peers())
	if err := Alltoall(c, sendCounts, recvCounts); err != nil {
		return nil, err
	}
	recv, parts := allocate[T](recvCounts)
	call := coll.Call{Kind: coll.Alltoallv}
	return parts, c.run(&call, describeAlltoallv(c, &call, send, sendCounts, recv, recvCounts))
}

// Ialltoallv starts an exchange in which rank i gets the next sendCounts[i] elements of send,
// and fills the next recvCounts[i] of recv.
func Ialltoallv[T any](c *Comm, send []T, sendCounts []int, recv []T, recvCounts []int) (Request, error) {
	call := coll.Call{Kind: coll.Alltoallv}
	return c.start(&call, describeAlltoallv(c, &call, send, sendCounts, recv, recvCounts))
}

// allocate returns one slice, and its consecutive parts of the given lengths.
func allocate[T any](counts []int) (whole []T, parts [][]T) {
	total := 0
	for _, count := range counts {
		total += count
	}
	whole = make([]T, total)
	rest := whole
	for _, count := range counts {
		parts, rest = append(parts, rest[:count:count]), rest[count:]
	}
	return whole, parts
}

func join[T any](c *Comm, parts [][]T) (whole []T, counts []int, err error) {
	if len(parts) != c.peers() {
		return nil, nil, mpierr.New(mpierr.Count, "there are %d parts for %d ranks", len(parts), c.peers())
	}
	counts = make([]int, len(parts))
	for rank, part := range parts {
		counts[rank] = len(part)
	}
	return slices.Concat(parts...), counts, nil
}

// layoutOf lays blocks of the given lengths end to end, in a slice that they must fill. Programs repeat
// their counts, so c keeps its latest layouts. Pending calls may share one, and nothing may change it.
func (c *Comm) layoutOf(ranks int, name string, counts []int, length int) (*coll.Layout, error) {
	if err := checkCounts(ranks, name, counts, length); err != nil {
		return nil, err
	}
	for _, layout := range &c.layouts {
		if layout != nil && slices.Equal(layout.Counts, counts) {
			return layout, nil
		}
	}
	both := make([]int, 2*ranks)
	layout := &coll.Layout{Counts: both[:ranks:ranks], Displacements: both[ranks:]}
	total := 0
	for rank, count := range counts {
		layout.Counts[rank], layout.Displacements[rank] = count, total
		total += count
	}
	copy(c.layouts[1:], c.layouts[:])
	c.layouts[0] = layout
	return layout, nil
}

func checkCounts(ranks int, name string, counts []int, length int) error {
	if len(counts) != ranks {
		return mpierr.New(mpierr.Count, "there are %d counts for %d ranks", len(counts), ranks)
	}
	total := 0
	for rank, count := range counts {
		if count < 0 || count > length {
			return mpierr.New(mpierr.Count, "the count for rank %d is %d, and %s has %d elements", rank, count, name, length)
		}
		total += count
	}
	if total != length {
		return mpierr.New(mpierr.Count, "%s has %d elements, but the counts add up to %d", name, length, total)
	}
	return nil
}

func checkShare(c *Comm, name string, length int, counts []int) error {
	if count := counts[c.Rank()]; count != length {
		return mpierr.New(mpierr.Count, "%s has %d elements, but the count for this rank is %d", name, length, count)
	}
	return nil
}

func describeGatherv[T any](c *Comm, call *coll.Call, send, recv []T, counts []int) error {
	err := describe(call, send, recv)
	if err != nil || call.Kind == coll.Gatherv && !c.IsRoot(call.Root) {
		return err
	}
	if call.ReceiveLayout, err = c.layoutOf(c.peers(), "recv", counts, len(recv)); err != nil {
		return err
	}
	if c.IsInter() {
		return findInPlace(c, call, send, recv, comm.NeverInPlace)
	}
	return cmp.Or(checkShare(c, "send", len(send), counts), findInPlace(c, call, send, recv, call.ReceiveLayout.Displacements[c.Rank()]))
}

func describeScatterv[T any](c *Comm, call *coll.Call, send []T, counts []int, recv []T) error {
	err := describe(call, send, recv)
	if err != nil || !c.IsRoot(call.Root) {
		return err
	}
	if call.SendLayout, err = c.layoutOf(c.peers(), "send", counts, len(send)); err != nil || c.IsInter() {
		return err
	}
	return cmp.Or(checkShare(c, "recv", len(recv), counts), findInPlace(c, call, recv, send, call.SendLayout.Displacements[c.Rank()]))
}

func describeAlltoallv[T any](c *Comm, call *coll.Call, send []T, sendCounts []int, recv []T, recvCounts []int) error {
	err := describe(call, send, recv)
	if err != nil {
		return err
	}
	if call.SendLayout, err = c.layoutOf(c.peers(), "send", sendCounts, len(send)); err != nil {
		return err
	}
	if call.ReceiveLayout, err = c.layoutOf(c.peers(), "recv", recvCounts, len(recv)); err != nil {
		return err
	}
	if !slices.Equal(sendCounts, recvCounts) {
		return findInPlace(c, call, send, recv, comm.NeverInPlace)
	}
	return findInPlace(c, call, send, recv, 0)
}
