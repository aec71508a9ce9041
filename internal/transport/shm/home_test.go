package shm

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestHomesAreSpreadEvenly(t *testing.T) {
	var homes []uint32
	for index := range 6 {
		homes = append(homes, newHome([]int{2, 5, 9}, index, 6).cpu)
	}
	if want := []uint32{2, 2, 5, 5, 9, 9}; !slices.Equal(homes, want) {
		t.Errorf("the homes are %v, not %v", homes, want)
	}
	if h := newHome([]int{2, 5}, 1, 2); h.all != (unix.CPUSet{}) {
		t.Error("a process with a CPU to itself has a home")
	}
}

func TestGoingHomeLeavesTheAffinityAsItWas(t *testing.T) {
	runtime.LockOSThread() // so the thread ends with the test
	var all, one, after unix.CPUSet
	var cpus []int
	_ = unix.SchedGetaffinity(0, &all)
	for cpu := 0; len(cpus) < all.Count(); cpu++ {
		if all.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	one.Set(cpus[0])
	for _, before := range []unix.CPUSet{all, one} {
		for index := range 2 * len(cpus) {
			h := newHome(cpus, index, 2*len(cpus))
			_ = unix.SchedSetaffinity(0, &before)
			h.move()
			if _ = unix.SchedGetaffinity(0, &after); after != before {
				t.Fatalf("process %d had %d CPUs, and has %d", index, before.Count(), after.Count())
			}
		}
	}
}

// A home on which another thread computes costs a time slice at each visit.
func TestCostlyMovesAreNotSoonRepeated(t *testing.T) {
	const ms = time.Millisecond
	h, clock := home{cpu: 1 << 20}, time.Hour // never at home
	for i, move := range []struct{ took, rest time.Duration }{
		{ms / 25, 2 * ms}, {3 * ms, 4 * ms}, {3 * ms, 300 * ms}, {ms / 100, 2 * ms},
		{time.Minute, 2 * ms}, {time.Minute, time.Second}, // the job was stopped
	} {
		h.goBack(func() time.Duration { clock += move.took; return clock })
		if h.stayUntil-clock != move.rest {
			t.Fatalf("after move %d it rests for %v, not %v", i, h.stayUntil-clock, move.rest)
		}
		clock = h.stayUntil
		if h.goBack(func() time.Duration { return clock - 1 }); h.stayUntil != clock {
			t.Fatalf("after move %d it moved again too soon", i)
		}
	}
}
