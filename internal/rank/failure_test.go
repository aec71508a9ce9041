package rank

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/transport"
)

// A counter is told of each wait that describes itself.
type counter struct{ described int }

func (c *counter) Caller() any { c.described++; return nil }
func (*counter) Stalled(bool)  {}

// The simulator has one thread to a rank. Here four are blocked at once, and each in turn is the driver.
func TestAFailedPeerEndsOnlyTheThreadsThatWaitForIt(t *testing.T) {
	const living, dead = 1, 2
	died, nothing := errors.New("the rank has died"), datatype.Bytes(nil)
	for driver := range 4 {
		ranks, err := StartLocal(3)
		if err != nil {
			t.Fatal(err)
		}
		world, e, waits := ranks[0].World(), ranks[0].engine, new(counter)
		e.Stalls().Start(waits, e.View().Now)
		results := map[int]chan error{living: make(chan error), dead: make(chan error)}
		for started := range 4 {
			kind := (driver + started) % 4
			go func() {
				var err error
				if source := living + kind%2; kind < 2 {
					_, err = world.Recv(nothing, source, 0)
				} else {
					_, err = world.Probe(context.Background(), source, 1)
				}
				results[living+kind%2] <- err
			}()
			for blocked := false; !blocked; runtime.Gosched() {
				e.Lock()
				e.Inquire()
				blocked = waits.described > started
				e.Unlock()
			}
		}
		e.Lock()
		e.Fail(dead, 1, died, func(transport.Sink) {})
		e.Unlock()
		if a, b := <-results[dead], <-results[dead]; !errors.Is(a, died) || !errors.Is(b, died) {
			t.Errorf("the waits for the dead rank gave %v and %v", a, b)
		}
		sender := ranks[living].World()
		if err := errors.Join(sender.Send(nothing, 0, 0, comm.Standard), sender.Send(nothing, 0, 1, comm.Standard), <-results[living], <-results[living]); err != nil {
			t.Errorf("the waits for the living rank gave %v", err)
		}
		for _, r := range ranks {
			r.Discard()
		}
	}
}
