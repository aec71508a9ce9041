package p2p_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/trace"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// A tally observes both ranks of a job.
type tally struct {
	t                *testing.T
	inFlight         map[int]int // by size
	matched, waiting int
}

func (o *tally) Sent(m trace.Message, _ bool) { o.inFlight[m.Bytes]++ }
func (o *tally) Cancelled(trace.Message)      {}
func (o *tally) BeginWait(int) trace.Wait     { o.waiting++; return trace.Wait{} }
func (o *tally) EndWait(trace.Wait, int)      { o.waiting-- }
func (o *tally) Shared(int)                   {}

func (o *tally) Matched(m trace.Message) {
	if o.inFlight[m.Bytes]--; o.inFlight[m.Bytes] < 0 {
		o.t.Errorf("a message of %d bytes has matched before it was sent", m.Bytes)
	}
	o.matched++
}

// The simulator's clock and counts would show any step that an observer adds, or takes away.
func TestAnObserverSeesEachMessageOnceAndChangesNothing(t *testing.T) {
	sizes := []int{0, 8, 8, 8, 5000, 100_000}
	for seed := range uint64(20) {
		run := func(o p2p.Observer) (counts sim.Counts, ended [2]time.Duration) {
			setup := p2ptest.Harsh(seed, 2)
			setup.Observers = map[int]p2p.Observer{0: o, 1: o}
			counts, err := setup.RunCounting(func(e *p2p.Engine, p *sim.Process) {
				e.Lock()
				defer e.Unlock()
				for _, size := range sizes {
					startSend(e, 1-e.Self(), make([]byte, size), p2p.Standard)
				}
				for _, size := range sizes {
					receive(e, 0, make([]byte, size))
				}
				e.Flush()
				ended[e.Self()] = p.Now()
			})
			if err != nil {
				t.Fatal(err)
			}
			return counts, ended
		}
		o := &tally{t: t, inFlight: map[int]int{}}
		plainCounts, plainEnd := run(nil)
		if counts, end := run(o); !reflect.DeepEqual(counts, plainCounts) || end != plainEnd {
			t.Errorf("seed %d: observed, the job ends at %v with %+v; unobserved, at %v with %+v", seed, end, counts, plainEnd, plainCounts)
		}
		for size, count := range o.inFlight {
			if count != 0 {
				t.Errorf("seed %d: %d more messages of %d bytes were sent than matched", seed, count, size)
			}
		}
		if o.matched != 2*len(sizes) || o.waiting != 0 {
			t.Errorf("seed %d: %d messages have matched, and %d waits have not ended", seed, o.matched, o.waiting)
		}
	}
}
