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
func TestACostlyMoveIsNotSoonRepeated(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		20 * time.Microsecond: 2 * time.Millisecond,
		3 * time.Millisecond:  300 * time.Millisecond,
		time.Minute:           time.Second, // the job was stopped
	} {
		h, clock := home{cpu: 1 << 20}, time.Hour // never at home
		h.goBack(func() time.Duration { clock += took; return clock })
		until := h.stayUntil
		if until-clock != want {
			t.Errorf("after a move of %v it rests for %v, not %v", took, until-clock, want)
		}
		if h.goBack(func() time.Duration { return until - 1 }); h.stayUntil != until {
			t.Errorf("after a move of %v it moved again too soon", took)
		}
	}
}
