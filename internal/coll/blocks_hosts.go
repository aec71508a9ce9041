package coll

import (
	"slices"

	"github.com/highball-mpi/highball/internal/datatype"
)

// Collectives with a block for each rank move no fewer bytes through leaders, so they use only the
// level where a message is dear: between hosts. Short blocks travel packed, in the order of
// hostTable.ranks, and are staged in scratch area 2.

// gatherByHosts collects each host's blocks at its leader, which sends them on as one message.
//
// Cost: a gather in the host + (h - 1) α + (p - 1) nβ, for h hosts and blocks of n bytes.
func gatherByHosts(whole *view, c *Call, _ int) bool {
	r, block := newRoute(whole, c, c.Root), c.gatheredSize(whole.rank)
	all, local := r.stage(block, whole.rank == c.Root)
	r.gatherInHost(local, c.contribution(whole.rank))
	if !r.reachesTop() {
		return false
	}
	v, root := r.enter(r.top())
	if v.rank != root {
		v.send(root, blocks(local, 0, len(r.host.ranks)))
		return false
	}
	gatherLinear(&v, &Call{Kind: Gatherv, Root: root, InPlace: true, Receive: all, ReceiveLayout: r.hostLayout(block)}, 0)
	v.wait()
	r.eachRun(all, c.Receive, func(staged, own datatype.Buffer) { v.copy(own, staged) })
	return false
}

// scatterByHosts is gatherByHosts backwards, at the same cost.
func scatterByHosts(whole *view, c *Call, _ int) bool {
	r, block := newRoute(whole, c, c.Root), c.scatteredSize(whole.rank)
	all, local := r.stage(block, whole.rank == c.Root)
	if r.reachesTop() {
		if v, root := r.enter(r.top()); v.rank == root {
			r.eachRun(all, c.Send, v.copy)
			scatterLinear(&v, &Call{Kind: Scatterv, Root: root, InPlace: true, Send: all, SendLayout: r.hostLayout(block)}, 0)
		} else {
			v.receive(root, blocks(local, 0, len(r.host.ranks)))
			v.wait()
		}
	}
	inHost := Call{Kind: Scatter, Root: r.leaderOf(&r.host), InPlace: c.InPlace, Send: local, Receive: c.Receive}
	switch v := r.enterHost(); {
	case r.onHostShm(&inHost):
	case suitsTree(block, v.size, v.chunk()):
		scatterBinomial(&v, &inHost, 0)
	default:
		scatterLinear(&v, &inHost, 0)
	}
	return false
}

// allgatherByHosts has the hosts' leaders exchange their hosts' blocks, and hand the result down.
//
// Cost: a gather in the host + ⌈log h⌉ α + (p - 1) nβ + a broadcast of pn bytes in the host.
func allgatherByHosts(whole *view, c *Call, _ int) bool {
	r, block := newRoute(whole, c, 0), c.Receive.Size()
	all, local := r.stage(block, r.reachesTop())
	r.gatherInHost(local, c.contribution(whole.rank))
	if r.reachesTop() {
		v, _ := r.enter(r.top())
		allgatherBruck(&v, &Call{Kind: Allgatherv, InPlace: true, Receive: all, ReceiveLayout: r.hostLayout(block)}, 0)
		r.eachRun(all, c.Receive, func(staged, own datatype.Buffer) { v.copy(own, staged) })
	}
	r.bcastBelow(r.top(), blocks(c.Receive, 0, whole.size))
	return false
}

// allgatherRingByHosts is allgatherRing through one host after another, however ranks are numbered.
// A block enters each host once.
func allgatherRingByHosts(whole *view, c *Call, _ int) bool {
	h := whole.schedule.team.roster.hierarchy
	local, _ := slices.BinarySearch(h.host.ranks, whole.rank)
	v := whole.among(listOf(h.hosts.ranks()), h.hosts.share(h.hosts.own).first+local)
	passRoundRing(&v, c.contribution(whole.rank), func(rank int) datatype.Buffer { return c.receiveBlock(v.teamRank(rank)) })
	return false
}

// stage returns regular buffers for the blocks of all ranks, if asked, and of this host's among
// them. Only the host's leader needs any.
func (r *route) stage(block int, everyone bool) (all, local datatype.Buffer) {
	share := r.hosts.share(r.hosts.own)
	ranks := r.whole.size
	switch {
	case !r.reachesTop():
		return all, local
	case !everyone:
		ranks, share.first = share.count, 0
	}
	all = datatype.Bytes(r.whole.scratch(2, ranks*block))
	all.Count = block
	return all, blocks(all, share.first, 1)
}

// hostLayout places each host's blocks among those that are staged.
func (r *route) hostLayout(block int) *Layout {
	l := &r.whole.schedule.layout
	l.Counts, l.Displacements = l.Counts[:0], l.Displacements[:0]
	for host := range r.hosts.leaders.count {
		share := r.hosts.share(host)
		l.Counts, l.Displacements = append(l.Counts, share.count*block), append(l.Displacements, share.first*block)
	}
	return l
}

// eachRun pairs the staged blocks with those of a buffer in rank order, as many at once as it can.
func (r *route) eachRun(staged, own datatype.Buffer, visit func(staged, own datatype.Buffer)) {
	ranks := r.hosts.ranks()
	for first, n := 0, 0; first < len(ranks); first += n {
		for n = 1; first+n < len(ranks) && ranks[first+n] == ranks[first]+n; {
			n++
		}
		visit(blocks(staged, first, n), blocks(own, ranks[first], n))
	}
}

func (r *route) gatherInHost(local, mine datatype.Buffer) {
	c := Call{Kind: Gather, Root: r.leaderOf(&r.host), Send: mine, Receive: local}
	switch v := r.enterHost(); {
	case r.onHostShm(&c):
	case suitsTree(c.gatheredSize(v.rank), v.size, v.chunk()):
		gatherBinomial(&v, &c, 0)
	default:
		gatherLinear(&v, &c, 0)
	}
	r.whole.wait()
}

func (r *route) enterHost() view {
	own, _ := slices.BinarySearch(r.host.ranks, r.whole.rank)
	return r.whole.among(listOf(r.host.ranks), own)
}

func (r *route) onHostShm(c *Call) (done bool) { return r.node == &r.host && r.onShm(c) > 0 }
