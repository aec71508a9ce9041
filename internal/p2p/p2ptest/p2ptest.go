// Package p2ptest runs real engines on the simulator.
package p2ptest

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// A Setup is a simulated machine, and the budget of the engines on it.
type Setup struct {
	sim.Config
	UnexpectedLimit int
	Observers       map[int]p2p.Observer // by rank
}

// Harsh draws a setup from the seed.
func Harsh(seed uint64, ranks int) Setup {
	limits := []int{0, 4 << 10, 256 << 10, 8 << 20}
	return Setup{Config: sim.Harsh(seed, ranks), UnexpectedLimit: limits[rand.New(rand.NewPCG(seed, 3)).IntN(len(limits))]}
}

// Run calls body once for each rank, without the lock. It returns an error if they hang.
func (s Setup) Run(body func(e *p2p.Engine, p *sim.Process)) error {
	_, err := s.RunCounting(body)
	return err
}

// RunCounting is Run that also says which paths the ranks took.
func (s Setup) RunCounting(body func(e *p2p.Engine, p *sim.Process)) (sim.Counts, error) {
	world := sim.New(s.Config)
	for id := range s.Processes {
		p := world.Process(id)
		e := s.newEngine(p, id)
		p.Start(func() { body(e, p) }, e.ProgressAsync)
	}
	err := world.Run()
	return world.Counts(), err
}

// Run runs body on a harsh setup, and fails the test if the ranks hang.
func Run(t testing.TB, ranks int, seed uint64, body func(e *p2p.Engine)) {
	t.Helper()
	s := Harsh(seed, ranks)
	if err := s.Run(func(e *p2p.Engine, _ *sim.Process) { body(e) }); err != nil {
		t.Fatalf("with a budget of %d: %v", s.UnexpectedLimit, err)
	}
}

// RunKilling is Run for a job in which one rank dies. The victim falls silent when its body returns.
// Some time after that and after delay, each other rank is told, as a launcher would tell it, whatever it is doing.
func (s Setup) RunKilling(victim int, delay time.Duration, cause error, body func(e *p2p.Engine, p *sim.Process)) error {
	config := s.Config
	config.Processes++
	world, engines, dead := sim.New(config), make([]*p2p.Engine, s.Processes), false
	for id := range engines {
		p := world.Process(id)
		e := s.newEngine(p, id)
		engines[id] = e
		p.Start(func() {
			if body(e, p); id == victim {
				e.Lock()
				e.StopAsync()
				e.Unlock()
				dead = true
			}
		}, e.ProgressAsync)
	}
	launcher := world.Process(s.Processes)
	launcher.Start(func() {
		launcher.Compute(delay)
		for id, e := range engines {
			if id == victim {
				continue
			}
			for !dead || e.Locked() { // a simulated process can't wait for a lock
				launcher.Compute(100 * time.Microsecond)
			}
			e.Lock()
			e.Fail(victim, 1, cause, func(transport.Sink) { world.Process(id).CloseRails(victim) })
			e.Unlock()
		}
	}, func() {})
	return world.Run()
}

func (s Setup) newEngine(p *sim.Process, id int) *p2p.Engine {
	return p2p.New(p.Transport(), p2p.Config{Self: id, Size: s.Processes, UnexpectedLimit: s.UnexpectedLimit, Observer: s.Observers[id]})
}
