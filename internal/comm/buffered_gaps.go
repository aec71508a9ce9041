package comm

import "slices"

// gaps hands out pieces of an attached buffer, each from the first gap that is long enough.
type gaps struct {
	memory []byte
	free   []gap // in order, and no two adjacent
}

type gap struct{ start, end int }

func newGaps(memory []byte) *gaps { return &gaps{memory, []gap{{0, len(memory)}}} }

// take returns nil if no gap will do. The size is not 0.
func (g *gaps) take(size int) []byte {
	i := slices.IndexFunc(g.free, func(f gap) bool { return f.end-f.start >= size })
	if i < 0 {
		return nil
	}
	start := g.free[i].start
	if g.free[i].start += size; g.free[i].start == g.free[i].end {
		g.free = slices.Delete(g.free, i, i+1)
	}
	return g.memory[start : start+size]
}

// give takes back what take returned.
func (g *gaps) give(piece []byte) {
	start := cap(g.memory) - cap(piece)
	freed := gap{start, start + len(piece)}
	from, _ := slices.BinarySearchFunc(g.free, start, func(f gap, start int) int { return f.start - start })
	to := from
	if from > 0 && g.free[from-1].end == freed.start {
		from--
		freed.start = g.free[from].start
	}
	if to < len(g.free) && g.free[to].start == freed.end {
		freed.end = g.free[to].end
		to++
	}
	g.free = slices.Replace(g.free, from, to, freed)
}
