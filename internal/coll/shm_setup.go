package coll

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

const (
	// callsBeforeShm is how many blocking collectives show that a team is worth its memory.
	callsBeforeShm = 8

	largeBuffer = 128 << 10
	smallBuffer = 8 << 10
)

// A card tells the team where a member's segment is. Its buffer size is zero if it has none.
type card struct {
	offset, bufferSize         int
	besideNext, oversubscribed bool // besideNext: it shares a host with the next rank
}

// setUpShm makes the team one node group if it is small and on one host, and else makes one
// of each of a host's largest groups. It is collective, and goes before the call that id stands for.
func (t *Team) setUpShm(id callID) (err error) {
	h := t.hierarchy()
	switch {
	case t.size <= maxNodeGroup && !t.roster.spansHosts:
		everyone := make([]int, t.size)
		for rank := range everyone {
			everyone[rank] = rank
		}
		flat := flatGroup(everyone)
		t.shm, t.oneHost, err = t.agreeOnSegments(&flat, id)
		if t.shm != nil && h != nil {
			if t.shm.follow(&h.host); h.inRankOrder {
				t.shm.rankOrder = t.shm.order
			}
		}
	case h != nil && h.nodeTiers > 0:
		t.node, _, err = t.agreeOnSegments(h.node, id)
	}
	return err
}

// agreeOnSegments gives every rank of a group a segment, or none of them, and says if they share memory.
func (t *Team) agreeOnSegments(of *group, id callID) (g *nodeGroup, neighbours bool, err error) {
	r, size, own := t.runner, len(of.ranks), slices.Index(of.ranks, int(t.rank))
	ranks, setUp := listOf(of.ranks), callID{id.tag, id.signature.withForm(settingUp)}
	cards := make([]card, size)
	var place span
	if host := r.engine.Host(); host != nil && r.engine.Neighbour(t.roster.process(of.ranks[(own+1)%size])) != nil {
		place = r.arena.take(host.Arena(), host.Oversubscribed())
		cards[own] = card{place.first, max(place.count-buffersAt, 0) / buffersPerSegment, true, host.Oversubscribed()}
	}
	block := datatype.At(unsafe.Pointer(&cards[0]), int(unsafe.Sizeof(card{})), datatype.Byte)
	share := &Call{Kind: Allgather, InPlace: true, Receive: block}
	err = t.runAmong(ranks, own, share, chooseFlat(share, own, size, r.chunk), setUp)
	neighbours = !slices.ContainsFunc(cards, func(c card) bool { return !c.besideNext })
	if err == nil && !slices.ContainsFunc(cards, func(c card) bool { return c.bufferSize == 0 }) {
		// A peer's arena is in reach once it has been heard from.
		nothing := datatype.Bytes(nil)
		if err = t.runAmong(ranks, own, &Call{Kind: Alltoall, Send: nothing, Receive: nothing}, alltoallPairwise, setUp); err == nil {
			g = t.newNodeGroup(of, own, cards, place)
			g.calls = uint64(t.calls - 1)
			g.enter(id.signature)
			r.nodeGroups = append(r.nodeGroups, g)
			return g, true, nil
		}
		return nil, neighbours, err // the place stays taken: others may have got through, and will write to it
	}
	r.arena.give(place)
	return nil, neighbours, err
}

func (t *Team) newNodeGroup(of *group, own int, cards []card, place span) *nodeGroup {
	e := t.runner.engine
	g := &nodeGroup{rank: own, size: len(cards), runner: t.runner, engine: e, context: t.context, place: place, bufferSize: largeBuffer}
	g.members = make([]member, g.size)
	g.follow(of)
	for rank, c := range cards {
		m, arena := &g.members[rank], e.Host().Arena()
		m.index, m.rank = rank, of.ranks[rank]
		if m.process = t.roster.process(of.ranks[rank]); rank != g.rank {
			m.link = e.Neighbour(m.process)
			g.peers, arena = append(g.peers, m), m.link.Arena()
		}
		m.segment = (*segment)(unsafe.Pointer(&arena[c.offset]))
		g.bufferSize = min(g.bufferSize, c.bufferSize)
		g.oversubscribed = g.oversubscribed || c.oversubscribed
	}
	g.own = g.members[g.rank].segment
	if !g.oversubscribed {
		g.spins = shmSpins
	}
	return g
}

// Free gives up the team's shared memory, without waiting for the other members. No blocking
// collective may follow. The caller must not hold the engine's lock.
func (t *Team) Free() {
	g := cmp.Or(t.shm, t.node)
	if g == nil {
		return
	}
	t.shm, t.node = nil, nil
	r := t.runner
	r.engine.Lock()
	g.leave()
	r.nodeGroups = slices.DeleteFunc(r.nodeGroups, func(other *nodeGroup) bool { return other == g })
	r.arena.leaving = append(r.arena.leaving, g)
	r.engine.Unlock()
}

// leave needs the lock. It also tells the members how this one's calls ended, since they may not have read its last slots.
func (g *nodeGroup) leave() {
	last := uint64(g.stamp)
	if g.engine.Revoked(g.context) {
		last = leftRevoked
	}
	for _, m := range g.members {
		m.segment.left[g.rank].Store(last)
	}
}
