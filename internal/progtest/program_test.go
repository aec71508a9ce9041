package progtest

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/rma"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

const defaultSeeds = 300

var seeds = flag.Uint64("seeds", defaultSeeds, "how many random programs to run")

// machineOf makes up hosts for a setup that has links alone. Every other has hierarchical collectives.
func machineOf(setup p2ptest.Setup) coll.Machine {
	hosts := setup.HostOf
	if hosts == nil {
		hosts = []int{0, 1, 2}[:1+setup.Seed/7%3]
	}
	machine := coll.Machine{HostOf: func(process int) int { return hosts[process%len(hosts)] }}
	if setup.Seed/6%2 == 0 {
		machine.PlaceOf = func(process int) topology.Place { return topology.Place{Cache: process / 2} }
	}
	return machine
}

// simulate plays a program on a simulated machine, and checks what the engines are left with.
func simulate(t *testing.T, setup p2ptest.Setup, program *Program) sim.Counts {
	machine := machineOf(setup)
	counts, hang := setup.RunCounting(func(e *p2p.Engine, p *sim.Process) {
		rma.NewService(e, uint64(machine.HostOf(e.Self())), ownsocket.Namespace{})
		process := comm.NewProcess(e, setup.Processes, machine)
		program.Play(process, p.Compute)
		if err := process.Finalize(); err != nil {
			t.Error(err)
		}
		e.Lock()
		g := e.View().Gauges()
		e.Unlock()
		if g.Budget.Peak > setup.UnexpectedLimit {
			t.Errorf("rank %d held %d bytes of a budget of %d", e.Self(), g.Budget.Peak, setup.UnexpectedLimit)
		}
		if g.Unexpected+uint64(g.Budget.Held)+g.Posted+g.OpenSends+g.StarvedSends > 0 {
			t.Errorf("rank %d is left with %+v", e.Self(), g)
		}
	})
	if err := errors.Join(hang, program.Err()); err != nil {
		t.Errorf("with a budget of %d: %v", setup.UnexpectedLimit, err)
	}
	return counts
}

// A failure is replayed with -run 'TestRandomPrograms/^SEED$', and -seeds above SEED.
func TestRandomPrograms(t *testing.T) {
	completed, played, directory := map[pair]bool{}, 0, t.TempDir()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ranks := 1 + int(seed%6)
			program := Generate(Config{Seed: seed, Ranks: ranks, Steps: 60, Windows: true, Directory: directory})
			simulate(t, p2ptest.Harsh(seed, ranks), program)
			for _, p := range program.players {
				maps.Copy(completed, p.completed)
			}
			played++
		})
	}
	if played < defaultSeeds {
		return
	}
	for _, kind := range requestKinds {
		for _, call := range completionCalls {
			if !completed[pair{kind, call.name}] {
				t.Errorf("no program had %s complete a request of the kind %q", call.name, kind)
			}
		}
	}
}

// Harsh gives rails to some seeds only, so here every seed has them, and the cuts are counted.
func TestProgramsSurviveCutRails(t *testing.T) {
	const seeds = 60
	cuts := 0
	for seed := range uint64(seeds) {
		ranks := 2 + int(seed%3)
		setup := p2ptest.Harsh(seed, ranks)
		setup.HostOf, setup.Rails, setup.Cuts = nil, 1+int(seed/3%3), 12
		cuts += simulate(t, setup, Generate(Config{Seed: seed, Ranks: ranks, Steps: 40, Windows: true})).Cuts
	}
	if cuts < 5*seeds {
		t.Errorf("only %d rails were cut in %d programs", cuts, seeds)
	}
}
