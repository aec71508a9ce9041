package spinlock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/highball-mpi/highball/internal/cpu"
)

// One goroutine takes the lock all the time. Two others come whenever it has a bias.
func TestABiasEndsWithNoTwoHolders(t *testing.T) {
	biased := cpu.PlainStoreReleases && membarrier(registerPrivateExpedited)
	registered.Store(biased)
	var l Lock
	l.Init()
	var guarded, acquisitions int
	var total atomic.Int64
	var stop atomic.Bool
	hold := func(count *int) {
		l.Acquire()
		before := guarded
		cpu.Relax()
		guarded = before + 1
		l.Release()
		*count++
	}
	var owner, others sync.WaitGroup
	owner.Go(func() {
		for !stop.Load() {
			hold(&acquisitions)
		}
	})
	for range 2 {
		others.Go(func() {
			count := 0
			for range 200 {
				for biased && l.word.Load().owner.Load() == 0 {
					runtime.Gosched()
				}
				hold(&count)
			}
			total.Add(int64(count))
		})
	}
	others.Wait()
	stop.Store(true)
	owner.Wait()
	if want := acquisitions + int(total.Load()); guarded != want || l.Held() || l.Wanted() {
		t.Errorf("%d of %d increments were kept; held %v, wanted %v", guarded, want, l.Held(), l.Wanted())
	}
}
