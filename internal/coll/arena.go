package coll

import (
	"slices"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// arenaMap records which parts of this process's arena hold segments.
type arenaMap struct {
	used    bool
	taken   []span       // in order
	leaving []*nodeGroup // of freed teams, which slower members may still be reading
}

// deserted reports whether every member has left this one's segment.
func (g *nodeGroup) deserted() bool {
	for rank := range g.size {
		if g.own.left[rank].Load() == 0 {
			return false
		}
	}
	return true
}

// take returns the place of a blank segment, or an empty span. Large buffers go to the first few
// teams, for as long as that leaves room for many with small ones.
func (m *arenaMap) take(arena []byte, oversubscribed bool) span {
	m.leaving = slices.DeleteFunc(m.leaving, func(g *nodeGroup) bool {
		deserted := g.deserted()
		if deserted {
			g.audit()
			m.give(g.place)
		}
		return deserted
	})
	const large, small = buffersAt + buffersPerSegment*largeBuffer, buffersAt + buffersPerSegment*smallBuffer
	free := len(arena)
	for _, s := range m.taken {
		free -= s.count
	}
	var place span
	if free >= large+large/2 {
		place = m.firstFit(large, len(arena))
	}
	if place.count == 0 {
		place = m.firstFit(small, len(arena))
	}
	if place.count > 0 {
		clear(arena[place.first:][:buffersAt])
	}
	if !m.used && place.count > 0 && !oversubscribed { // or the first long collective takes ten times as long
		m.used = true
		memcopy.Populate(arena[place.first:][:place.count])
	}
	return place
}

func (m *arenaMap) firstFit(n, limit int) span {
	place, i := span{0, n}, 0
	for ; i < len(m.taken) && m.taken[i].first < place.end(); i++ {
		place.first = m.taken[i].end()
	}
	if place.end() > limit {
		return span{}
	}
	m.taken = slices.Insert(m.taken, i, place)
	return place
}

func (m *arenaMap) give(place span) {
	m.taken = slices.DeleteFunc(m.taken, func(s span) bool { return s == place })
}
