package coll

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

const (
	// callsBeforeBoards is how many blocking collectives show that a team is worth its memory.
	callsBeforeBoards = 8

	largeTray = 128 << 10
	smallTray = 8 << 10
)

// An offer tells the team where a member's board is. Its tray size is zero if it has none.
type offer struct {
	offset, traySize    int
	besideNext, crowded bool // besideNext: it shares a host with the next rank
}

// setUpBoards finds boards for the team if it is small and on one host, and else for each of its
// crews. It is collective, and goes before the call that id stands for.
func (t *Team) setUpBoards(id callID) (err error) {
	h := t.hierarchy()
	switch {
	case t.size <= maxBoardRanks && !t.roster.spansHosts:
		everyone := make([]int, t.size)
		for rank := range everyone {
			everyone[rank] = rank
		}
		flat := flatGroup(everyone)
		t.boards, t.oneHost, err = t.agreeOnBoards(&flat, id)
		if t.boards != nil && h != nil {
			if t.boards.order = foldOrder(&h.host); h.inRankOrder {
				t.boards.rankOrder = t.boards.order
			}
		}
	case h != nil && h.crewTiers > 0:
		t.crew, _, err = t.agreeOnBoards(h.crew, id)
	}
	return err
}

// agreeOnBoards gives every rank of g a board, or none of them, and says if they share memory.
func (t *Team) agreeOnBoards(g *group, id callID) (b *boards, neighbours bool, err error) {
	r, size, own := t.runner, len(g.ranks), slices.Index(g.ranks, int(t.rank))
	runInGroup := func(c *Call, a algorithm) error {
		return t.schedule(c, func(whole *view, c *Call, pass int) bool {
			return a(new(whole.among(listOf(g.ranks), own)), c, pass)
		}, callID{id.tag, id.signature.withForm(settingUp)}).run()
	}
	offers := make([]offer, size)
	var plot span
	if host := r.engine.Host(); host != nil && r.engine.Neighbour(t.roster.process(g.ranks[(own+1)%size])) != nil {
		plot = r.commons.take(host.Arena())
		offers[own] = offer{plot.first, max(plot.count-headSize, 0) / boardTrays, true, host.Oversubscribed()}
	}
	block := datatype.At(unsafe.Pointer(&offers[0]), int(unsafe.Sizeof(offer{})), datatype.Byte)
	share := &Call{Kind: Allgather, InPlace: true, Receive: block}
	err = runInGroup(share, choose(share, own, size, r.chunk))
	neighbours = !slices.ContainsFunc(offers, func(o offer) bool { return !o.besideNext })
	if err == nil && !slices.ContainsFunc(offers, func(o offer) bool { return o.traySize == 0 }) {
		// A peer's commons are in reach once it has been heard from.
		nothing := datatype.Bytes(nil)
		if err = runInGroup(&Call{Kind: Alltoall, Send: nothing, Receive: nothing}, alltoallPairwise); err == nil {
			b = t.newBoards(g, own, offers, plot)
			b.Calls = uint64(t.calls - 1)
			b.Enter(uint32(id.signature))
			r.boards = append(r.boards, b)
			return b, true, nil
		}
		return nil, neighbours, err // the plot stays taken: others may have got through, and will write to it
	}
	r.commons.give(plot)
	return nil, neighbours, err
}

func (t *Team) newBoards(g *group, own int, offers []offer, plot span) *boards {
	e := t.runner.engine
	b := &boards{rank: own, size: len(offers), runner: t.runner, engine: e, context: t.context, plot: plot, traySize: largeTray}
	b.members, b.order = make([]member, b.size), foldOrder(g)
	b.rankOrder = b.order
	for rank, o := range offers {
		m, commons := &b.members[rank], e.Host().Arena()
		m.rank = g.ranks[rank]
		if m.process = t.roster.process(g.ranks[rank]); rank != b.rank {
			link := e.Neighbour(m.process)
			b.links, commons = append(b.links, link), link.Arena()
		}
		m.head = (*boardHead)(unsafe.Pointer(&commons[o.offset]))
		b.traySize = min(b.traySize, o.traySize)
		b.crowded = b.crowded || o.crowded
	}
	b.own = b.members[b.rank].head
	b.Rounds = &b.own.rounds
	if !b.crowded {
		b.spins = boardSpins
	}
	return b
}

// Free gives up the team's shared memory, without waiting for the other members. No blocking
// collective may follow. The caller must not hold the engine's lock.
func (t *Team) Free() {
	b := cmp.Or(t.boards, t.crew)
	if b == nil {
		return
	}
	t.boards, t.crew = nil, nil
	r := t.runner
	r.engine.Lock()
	b.leave()
	r.boards = slices.DeleteFunc(r.boards, func(other *boards) bool { return other == b })
	r.commons.leaving = append(r.commons.leaving, b)
	r.engine.Unlock()
}

// leave also tells the members how this one's calls ended, since it may have posted unread.
func (b *boards) leave() {
	for _, m := range b.members {
		m.head.left[b.rank].Store(b.lastStamp())
	}
}

// commonsMap records which parts of this process's commons hold boards.
type commonsMap struct {
	taken   []span    // in order
	leaving []*boards // of freed teams, which slower members may still be reading
}

func (b *boards) deserted() bool {
	for rank := range b.size {
		if b.own.left[rank].Load() == 0 {
			return false
		}
	}
	return true
}

// take returns the place of a blank board, or an empty span. Large trays go to the first few
// teams, for as long as that leaves room for many with small ones.
func (m *commonsMap) take(commons []byte) span {
	m.leaving = slices.DeleteFunc(m.leaving, func(b *boards) bool {
		deserted := b.deserted()
		if deserted {
			b.audit()
			m.give(b.plot)
		}
		return deserted
	})
	const large, small = headSize + boardTrays*largeTray, headSize + boardTrays*smallTray
	free := len(commons)
	for _, s := range m.taken {
		free -= s.count
	}
	var plot span
	if free >= large+large/2 {
		plot = m.firstFit(large, len(commons))
	}
	if plot.count == 0 {
		plot = m.firstFit(small, len(commons))
	}
	if plot.count > 0 {
		clear(commons[plot.first:][:headSize])
	}
	return plot
}

func (m *commonsMap) firstFit(n, limit int) span {
	plot, i := span{0, n}, 0
	for ; i < len(m.taken) && m.taken[i].first < plot.end(); i++ {
		plot.first = m.taken[i].end()
	}
	if plot.end() > limit {
		return span{}
	}
	m.taken = slices.Insert(m.taken, i, plot)
	return plot
}

func (m *commonsMap) give(plot span) {
	m.taken = slices.DeleteFunc(m.taken, func(s span) bool { return s == plot })
}
