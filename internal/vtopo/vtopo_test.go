package vtopo

import (
	"testing"

	"pgregory.net/rapid"
)

// A split by color, in order of rank, must give each rank the place that Sub has worked out.
func TestSubgridsAgreeWithASplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 4).Draw(t, "dims")
		flags := rapid.SliceOfN(rapid.Bool(), len(dims), len(dims))
		periodic, keep := flags.Draw(t, "periodic"), flags.Draw(t, "keep")
		size, _ := GridSize(dims, periodic, 256, "")
		before := map[int]int{}
		for rank := range size {
			part, color, err := NewCart(dims, periodic, rank).Cart.Sub(keep)
			if err != nil || part.Cart.rank != before[color] || color >= size/part.Cart.size {
				t.Fatalf("rank %d gets color %d and %+v, after %d others: %v", rank, color, part, before[color], err)
			}
			before[color]++
		}
	})
}

func TestChecksumsShowAnEdgeThatOneEndLacks(t *testing.T) {
	const ranks = 5
	end := rapid.IntRange(0, ranks-1)
	edge := rapid.Custom(func(t *rapid.T) Edge { return Edge{Source: end.Draw(t, "from"), Destination: end.Draw(t, "to")} })
	rapid.Check(t, func(t *rapid.T) {
		edges := rapid.SliceOfN(edge, 1, 20).Draw(t, "edges")
		byEnd, _ := EdgesByEnd(edges, func(string, int) error { return nil })
		for _, forgets := range []bool{false, true} {
			var sum uint64
			for rank := range ranks {
				a := AdjacencyOf(byEnd[rank], rank, false)
				if forgets && rank == edges[0].Source {
					a.Destinations = a.Destinations[1:]
				}
				sum += a.Checksum(rank)
			}
			if flaw := NewDistGraph(Adjacency{}, sum).Flaw; (flaw != nil) != forgets {
				t.Fatalf("an edge is forgotten: %t; the flaw is %v", forgets, flaw)
			}
		}
	})
}
