package datatype

import (
	"slices"
	"testing"
)

func TestRemakingATypeAllocatesNothing(t *testing.T) {
	steps := seeded(1).list(100, 0, 1000)
	for name, remake := range map[string]func(){
		"vector":   func() { must(Vector(32, 2, 4, Float64)) },
		"subarray": func() { must(Subarray([]int{9, 9}, []int{2, 3}, []int{0, 1}, OrderC, Int)) },
		"struct":   func() { must(Struct([]int32{1, 3}, []int{0, 8}, []*Type{Int, Float64})) },
		"indexed":  func() { must(IndexedBlock(3, steps, Float64)) },
	} {
		if allocations := testing.AllocsPerRun(10, remake); allocations != 0 {
			t.Errorf("a %s takes %v allocations", name, allocations)
		}
	}
}

func TestRecipesWithOneHashAreToldApart(t *testing.T) {
	lengths, steps, types := []int{1, 1, 1, 1}, []int{0, 16, 32, 48}, []*Type{Int, Int, Int, Int}
	for i, change := range []func(){func() { lengths[1]++ }, func() { steps[1]++ }, func() { types[1] = Float32 }} {
		before := must(Struct(lengths, steps, types))
		change()
		after := must(Struct(lengths, steps, types))
		if after == before || !slices.Equal(after.arguments(), slices.Concat([]int{4}, lengths, steps)) || !slices.Equal(after.members, types) {
			t.Errorf("change %d gives the type of %v and %v", i, after.arguments(), after.members)
		}
	}
}

func TestLargeTypesAreNotRemembered(t *testing.T) {
	large := must(IndexedBlock(1, seeded(1).list(mostRetained/8, 0, 1<<20), Int))
	if large.Remembered() || must(Dup(large)).Remembered() || !must(Dup(Int)).Remembered() {
		t.Error("only the types that keep little memory alive must be remembered")
	}
}
