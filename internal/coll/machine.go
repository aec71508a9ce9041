package coll

import (
	"slices"

	"github.com/highball-mpi/highball/internal/topology"
)

// A Machine is what a process knows of where the job's processes run. The zero Machine is one
// host, whose collectives are flat.
type Machine struct {
	// HostOf returns a number that is equal for the processes of one host. It is the same function
	// in every process.
	HostOf func(process int) int
	// PlaceOf is asked only about processes of this host, which all get the same answers.
	// It is nil in every process or in none, and nil means flat collectives.
	PlaceOf func(process int) topology.Place
	// Network, if not zero, steers the choices between hosts.
	Network Network
	// Locate returns where on its host this process is now. If it is nil, that is not known.
	Locate func() (topology.Location, error)
}

// A group is the ranks of a team that share a part of a host.
type group struct {
	ranks []int   // ascending
	parts []group // at least two, by their first ranks; none in a group of one
}

// newGroup nests ranks by what they share. It assumes no order among the kinds of object, since a
// NUMA node may hold several packages or caches, or be a piece of one.
func newGroup(ranks []int, placeOf func(rank int) topology.Place) group {
	g := group{ranks: ranks}
	if len(ranks) == 1 {
		return g
	}
	parts := splitByObject(ranks, placeOf)
	if len(parts) == len(ranks) && len(ranks) > maxNodeGroup {
		parts = splitIntoNodeGroups(ranks)
	}
	g.parts = make([]group, len(parts))
	for i, part := range parts {
		g.parts[i] = newGroup(part, placeOf)
	}
	return g
}

// An object is a package, a NUMA node or a cache. A negative index stands for none.
type object struct{ kind, index int }

func objectsOf(p topology.Place) [3]object {
	return [...]object{{0, p.Package}, {1, p.NUMA}, {2, p.Cache}}
}

// splitByObject puts each rank with the others in its largest object that does not hold them all.
// A rank that has no such object, being unbound or bound across them, is a part by itself.
func splitByObject(ranks []int, placeOf func(rank int) topology.Place) (parts [][]int) {
	held := map[object]int{}
	for _, rank := range ranks {
		for _, o := range objectsOf(placeOf(rank)) {
			if o.index >= 0 {
				held[o]++
			}
		}
	}
	partOf := map[object]int{}
	for i, rank := range ranks {
		largest, most := object{}, 1
		for _, o := range objectsOf(placeOf(rank)) {
			if n := held[o]; n > most && n < len(ranks) {
				largest, most = o, n
			}
		}
		if most > 1 {
			if part, ok := partOf[largest]; ok {
				parts[part] = append(parts[part], rank)
				continue
			}
			partOf[largest] = len(parts)
		}
		parts = append(parts, ranks[i:i+1:i+1])
	}
	return parts
}

// splitIntoNodeGroups cuts ranks that nothing tells apart into the fewest even runs that are small enough.
func splitIntoNodeGroups(ranks []int) [][]int {
	runs := (len(ranks) + maxNodeGroup - 1) / maxNodeGroup
	return slices.Collect(slices.Chunk(ranks, (len(ranks)+runs-1)/runs))
}

// flatGroup returns the group in which every rank is a part by itself.
func flatGroup(ranks []int) group {
	g := group{ranks: ranks}
	for i := 0; len(ranks) > 1 && i < len(ranks); i++ {
		g.parts = append(g.parts, group{ranks: ranks[i : i+1]})
	}
	return g
}

// partOf returns the index of the part that holds rank, or -1.
func (g *group) partOf(rank int) int {
	for i := range g.parts {
		if _, found := slices.BinarySearch(g.parts[i].ranks, rank); found {
			return i
		}
	}
	return -1
}

// inRankOrder reports whether g, and every group within it, is a run of ranks.
func (g *group) inRankOrder() bool {
	for i := range g.parts {
		if !g.parts[i].inRankOrder() {
			return false
		}
	}
	return g.ranks[len(g.ranks)-1]-g.ranks[0] == len(g.ranks)-1
}
