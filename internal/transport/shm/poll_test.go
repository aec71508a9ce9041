package shm

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

type countingSink struct{ frames int }

func (s *countingSink) Deliver(int, *transport.Header, []byte) bool { s.frames++; return true }
func (s *countingSink) Stalled(int)                                 {}

// A writer that finds its ring watched rings no doorbell, though the reader may just have stopped
// watching. If the reader then computes, the one poll that a wake brings must find the record.
func TestAWakeShowsARecordThatCameWithNoDoorbell(t *testing.T) {
	job := fmt.Sprintf("shm-%x", rand.Uint64())
	var ends [2]*Transport
	for id := range ends {
		end, err := New(Config{Job: job, Self: id, Local: []int{0, 1}, InProcess: true, Fail: func(err error) { t.Error(err) }})
		if err != nil {
			t.Fatal(err)
		}
		ends[id] = end
		defer func() { _ = end.Close() }()
	}
	out, reader, sink := ends[0].link(1), ends[1], new(countingSink)
	for !out.connected() {
		runtime.Gosched()
	}
	for _, end := range ends { // so that no exchange rings later
		if err := end.exchange.(*socketExchange).listener.close(); err != nil {
			t.Fatal(err)
		}
		end.exchange.(*socketExchange).receivers.Wait()
	}
	reader.Poll(sink)
	reader.unwatch(reader.link(0))
	reader.Poll(sink)

	out.Out.Publish(ring.Span(0), 0)
	out.Wake()
	if reader.Poll(sink); sink.frames != 1 {
		t.Errorf("the poll delivered %d frames, want 1", sink.frames)
	}
	if out.Wake(); reader.Poll(sink) {
		t.Error("a second wake, with nothing written, passed for news")
	}
}
