package rma

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestManyRegionsStayInOrderAndInShortGroups(t *testing.T) {
	const places, size = 20 * longestGroup, 8
	var r regions
	attached, random := make([]bool, places+1), rand.New(rand.NewPCG(1, 0))
	toggle := func(place int) {
		if attached[place] = !attached[place]; attached[place] {
			r.insert(region{start: place * size, end: (place + 1) * size})
		} else {
			r.remove(place * size)
		}
	}
	for range 4 * places {
		toggle(random.IntN(places))
		place := random.IntN(places)
		if got := r.cover(place*size+1, size); got != (attached[place] && attached[place+1]) {
			t.Fatalf("places %d and %d: covered is %t, but attached are %v", place, place+1, got, attached[place:place+2])
		}
	}
	if slices.ContainsFunc(r, func(group []region) bool { return len(group) == 0 || len(group) > longestGroup }) {
		t.Error("a group is empty or too long")
	}
	left := slices.Collect(r.all())
	if !slices.IsSortedFunc(left, func(a, b region) int { return a.start - b.start }) {
		t.Error("the regions are out of order")
	}
	for _, each := range left {
		toggle(each.start / size)
	}
	if len(r) > 0 || slices.Contains(attached, true) {
		t.Errorf("%d groups are left, or a region was lost", len(r))
	}
}
