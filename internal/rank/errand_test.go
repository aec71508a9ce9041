package rank_test

import (
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/rank"
)

// Otherwise a slow disk would make another thread's wait for the next errand look lost.
func TestARankHasWorkInHandWhileAnyThreadRunsAnErrand(t *testing.T) {
	ranks, err := rank.StartLocal(1)
	if err != nil {
		t.Fatal(err)
	}
	r := ranks[0]
	defer r.Discard()
	defer r.Halt()
	engine, queue := r.World().Engine(), r.World().NewQueue()
	for range 100 { // either the waiting thread or the queue's goroutine may come first
		busy := false
		request := queue.Start(func(*comm.Errand) comm.Status {
			engine.Lock()
			defer engine.Unlock()
			busy = engine.Inspect().Restless
			return comm.Status{}
		})
		if _, err := request.Wait(); err != nil || !busy {
			t.Fatalf("work in hand: %t; error: %v", busy, err)
		}
	}
}
