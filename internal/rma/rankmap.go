package rma

import (
	"maps"
	"slices"
)

// A rankMap is a map from ranks that holds no zero value. The near ranks, for which a Go map would be
// much of a call's time, have a slice.
type rankMap[T comparable] struct {
	first int // the rank of near[0]
	near  []T
	far   map[int]T
	count int
}

// newRankMap leaves near ranks that lie far apart to the map.
func newRankMap[T comparable](w *Window) rankMap[T] {
	if len(w.byRank) > 4*len(w.targets) {
		return rankMap[T]{}
	}
	return rankMap[T]{first: w.firstNear, near: make([]T, len(w.byRank))}
}

func (m *rankMap[T]) get(rank int) T {
	if i := uint(rank - m.first); i < uint(len(m.near)) {
		return m.near[i]
	}
	return m.far[rank]
}

func (m *rankMap[T]) set(rank int, value T) {
	var zero T
	m.count += int(bit(value != zero)) - int(bit(m.get(rank) != zero))
	switch i := uint(rank - m.first); {
	case i < uint(len(m.near)):
		m.near[i] = value
	case value == zero:
		delete(m.far, rank)
	case m.far == nil:
		m.far = map[int]T{rank: value}
	default:
		m.far[rank] = value
	}
}

// ranks returns those that have a value, in order.
func (m *rankMap[T]) ranks() (ranks []int) {
	var zero T
	for i := 0; i < len(m.near) && m.count > len(m.far); i++ {
		if m.near[i] != zero {
			ranks = append(ranks, m.first+i)
		}
	}
	ranks = slices.AppendSeq(ranks, maps.Keys(m.far))
	slices.Sort(ranks)
	return ranks
}

// A tally counts something for each rank.
type tally struct{ rankMap[int32] }

func (t *tally) add(rank int)    { t.set(rank, t.get(rank)+1) }
func (t *tally) remove(rank int) { t.set(rank, t.get(rank)-1) }
