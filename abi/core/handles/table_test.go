package handles

import (
	"errors"
	"sync"
	"testing"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func TestAHandleIsStaleUntilItsGenerationComesRound(t *testing.T) {
	numbers := Table[int]{Kind: Group, IndexBits: ObjectBits}
	first := numbers.Add(0)
	h := first
	for range 1<<(kindShift-ObjectBits) - 1 {
		numbers.Remove(h)
		if numbers.find(h) != nil || numbers.find(handle((*numbers.pages.Load())[0][0].handle)) != nil {
			t.Fatalf("%#x was found after its removal", h)
		}
		if h = numbers.Add(0); h == first || h>>kindShift != handle(Group) {
			t.Fatalf("%#x follows %#x", h, first)
		}
	}
	numbers.Remove(h)
	if h = numbers.Add(0); h != first {
		t.Errorf("the generation wrapped to %#x, want %#x", h, first)
	}
	for _, foreign := range []handle{0, MPI_COMM_WORLD, first ^ 1<<kindShift, first | 1<<32, first + pageSlots} {
		if numbers.find(foreign) != nil {
			t.Errorf("%#x was found", foreign)
		}
	}
}

func TestTablesShareTheOverflowRange(t *testing.T) {
	tables := [2]Table[int]{{Kind: Group, IndexBits: 9}, {Kind: Info, IndexBits: 9}}
	var handles []handle
	for i := range 5000 {
		handles = append(handles, tables[i%2].Add(i))
	}
	for i, h := range handles {
		s := tables[i%2].find(h)
		if s == nil || s.value != i || h >= 1<<31 || tables[1-i%2].find(h) != nil || tables[i%2].find(h|endOfHandles) != nil {
			t.Fatalf("handle %d, %#x, names %+v, or also something else", i, h, s)
		}
		if tables[i%2].Remove(h); tables[i%2].find(h) != nil {
			t.Fatalf("%#x was found after its removal", h)
		}
	}
}

func TestAnOverflowHandleStaysStaleAndIsThenUsedAgain(t *testing.T) {
	numbers := Table[int]{Kind: Group, IndexBits: 9}
	for i := range 1 << 9 {
		numbers.Add(i)
	}
	lastSeen := map[handle]int{}
	for i := range 10000 {
		h := numbers.Add(i)
		if last, seen := lastSeen[h]; seen && i-last < 1<<(kindShift-ObjectBits) {
			t.Fatalf("%#x came back after %d others", h, i-last)
		}
		lastSeen[h] = i
		numbers.Remove(h)
	}
	if len(lastSeen) > pageSlots {
		t.Errorf("one object at a time took %d slots", len(lastSeen))
	}
}

func TestAFullTableRefuses(t *testing.T) {
	const usablePages = (endOfHandles-firstOverflow)/pageSlots - 1
	defer overflowPages.Store(overflowPages.Swap(usablePages - 1))
	numbers := Table[int]{Kind: Group, IndexBits: 9}
	for i := range 1<<9 + pageSlots {
		if s := numbers.find(numbers.Add(i)); s == nil || s.value != i {
			t.Fatalf("object %d is %+v", i, s)
		}
	}
	defer func() {
		if r, _ := recover().(arg.Refusal); !errors.Is(r.Err, mpierr.NoMem) {
			t.Errorf("got %v, want a refusal of class MPI_ERR_NO_MEM", r.Err)
		}
	}()
	numbers.Add(0)
}

func TestThreadsNeverShareASlot(t *testing.T) {
	numbers := Table[int]{Kind: Request, IndexBits: 10} // so that some overflow
	var threads sync.WaitGroup
	for thread := range 8 {
		threads.Go(func() {
			var held [300]handle
			for range 200 {
				for i := range held {
					held[i] = numbers.Add(thread<<16 | i)
				}
				for i, h := range held {
					s := numbers.find(h)
					if s == nil || s.value != thread<<16|i {
						t.Errorf("thread %d lost %#x", thread, h)
						return
					}
					numbers.Remove(h)
				}
			}
		})
	}
	threads.Wait()
}
