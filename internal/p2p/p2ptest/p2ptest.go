// Package p2ptest runs real engines on the simulator.
package p2ptest

import (
	"math/rand/v2"
	"testing"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// A Setup is a simulated machine, and the budget of the engines on it.
type Setup struct {
	sim.Config
	UnexpectedLimit int
}

// Harsh draws a setup from the seed.
func Harsh(seed uint64, ranks int) Setup {
	limits := []int{0, 4 << 10, 256 << 10, 8 << 20}
	return Setup{sim.Harsh(seed, ranks), limits[rand.New(rand.NewPCG(seed, 3)).IntN(len(limits))]}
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
		e := p2p.New(p.Transport(), p2p.Config{Self: id, Size: s.Processes, UnexpectedLimit: s.UnexpectedLimit})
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
