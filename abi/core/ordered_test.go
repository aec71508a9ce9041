package main

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnOrderedMapAgreesWithAList(t *testing.T) {
	var m orderedMap[int, int]
	var list [][2]int
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 5000 {
		key := random.IntN(1 + step%20)
		at := slices.IndexFunc(list, func(pair [2]int) bool { return pair[0] == key })
		if value, found := m.get(key); found != (at >= 0) || found && value != list[at][1] {
			t.Fatalf("step %d: got %d, %v for key %d of %v", step, value, found, key, list)
		}
		switch {
		case random.IntN(2) == 0:
			if m.delete(key) {
				list = slices.Delete(list, at, at+1)
			}
		case at >= 0:
			m.set(key, step)
			list[at][1] = step
		default:
			m.set(key, step)
			list = append(list, [2]int{key, step})
		}
		if !slices.EqualFunc(m.entries, list, func(e *orderedEntry[int, int], pair [2]int) bool { return [2]int{e.key, e.value} == pair }) {
			t.Fatalf("step %d: the entries differ from %v", step, list)
		}
	}
}
