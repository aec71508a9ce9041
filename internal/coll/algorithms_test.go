package coll

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A subject is an algorithm and the calls that it can serve.
type subject struct {
	name      string
	algorithm algorithm // nil for whatever choose picks
	kinds     []Kind
	needs     need
}

type need int

const (
	needsNothing need = iota
	needsInPlace
	needsTwoBuffers
	needsCommutative
)

func subjects() []subject {
	alltoalls := []Kind{Alltoall, Alltoallv, Alltoallw}
	return []subject{
		{"barrierDissemination", barrierDissemination, []Kind{Barrier}, needsNothing},
		{"bcastBinomial", bcastBinomial, []Kind{Bcast}, needsNothing},
		{"bcastBinaryTree", bcastBinaryTree, []Kind{Bcast}, needsNothing},
		{"bcastChain", bcastChain, []Kind{Bcast}, needsNothing},
		{"gatherLinear", gatherLinear, []Kind{Gather, Gatherv}, needsNothing},
		{"gatherBinomial", gatherBinomial, []Kind{Gather}, needsNothing},
		{"scatterLinear", scatterLinear, []Kind{Scatter, Scatterv}, needsNothing},
		{"scatterBinomial", scatterBinomial, []Kind{Scatter}, needsNothing},
		{"allgatherRing", allgatherRing, []Kind{Allgather, Allgatherv}, needsNothing},
		{"allgatherBruck", allgatherBruck, []Kind{Allgather, Allgatherv}, needsNothing},
		{"alltoallPairwise", alltoallPairwise, alltoalls, needsTwoBuffers},
		{"alltoallSwap", alltoallSwap, alltoalls, needsInPlace},
		{"alltoallBruck", alltoallBruck, []Kind{Alltoall}, needsNothing},
		{"reduceBinomial", reduceBinomial, []Kind{Reduce}, needsNothing},
		{"reduceHalving", reduceHalving, []Kind{Reduce}, needsNothing},
		{"allreduceDoubling", allreduceDoubling, []Kind{Allreduce}, needsNothing},
		{"allreduceHalving", allreduceHalving, []Kind{Allreduce}, needsNothing},
		{"allreduceRing", allreduceRing, []Kind{Allreduce}, needsCommutative},
		{"reduceScatterDoubling", reduceScatterDoubling, []Kind{ReduceScatterBlock, ReduceScatter}, needsNothing},
		{"reduceScatterPairwise", reduceScatterPairwise, []Kind{ReduceScatterBlock, ReduceScatter}, needsNothing},
		{"scanDoubling", scanDoubling, []Kind{Scan, Exscan}, needsNothing},
		{"scanChain", scanChain, []Kind{Scan, Exscan}, needsNothing},
		{"chosen", nil, allKinds(), needsNothing},
	}
}

func allKinds() (kinds []Kind) {
	for kind := Barrier; kind <= Exscan; kind++ {
		kinds = append(kinds, kind)
	}
	return kinds
}

// testChunk holds four items and a half, so that chunks end inside elements.
const testChunk = 4*itemSize + itemSize/2

func (s subject) draw(rng *rand.Rand, kind Kind, size, count int) plan {
	p := plan{kind: kind, size: size, root: rng.IntN(size), count: count, seed: rng.Uint64()}
	p.inPlace = s.needs == needsInPlace || s.needs != needsTwoBuffers && rng.IntN(2) == 0
	switch choice := rng.IntN(4); {
	case choice == 0:
		p.op, p.arithmetic = reduce.Sum, add
	case choice == 1 || s.needs == needsCommutative:
		p.op, p.arithmetic = userOp(add, true), add
	default:
		p.op, p.arithmetic = userOp(compose, false), compose
	}
	return p
}

// prepare returns a persistent collective that uses the subject's algorithm.
func (s subject) prepare(team *Team, c *Call) *Persistent {
	p := team.Prepare(c)
	if s.algorithm != nil {
		p.algorithm = s.algorithm
	}
	return p
}

func (s subject) run(team *Team, c *Call) error {
	if s.algorithm == nil {
		return team.Run(c)
	}
	return team.schedule(c, s.algorithm, team.enter(c.signature(blocking))).run()
}

func (s subject) start(team *Team, r *p2p.Request, c *Call) {
	if s.algorithm == nil {
		team.Start(r, c)
		return
	}
	team.schedule(c, s.algorithm, team.enter(c.signature(nonBlocking))).start(r)
}

// reversed numbers processes backwards, so that a rank mistaken for a process id shows.
type reversed int

func (n reversed) Process(rank int) int { return int(n) - 1 - rank }

// onTeam runs body on each rank of a simulated team, with the engine's lock held.
func onTeam(t *testing.T, size int, seed uint64, body func(e *p2p.Engine, team *Team, rank int)) {
	t.Helper()
	p2ptest.Run(t, size, seed, func(e *p2p.Engine) {
		e.Lock()
		defer e.Unlock()
		rank := size - 1 - e.Self()
		team := NewRunner(e, Machine{}).NewTeam(7, rank, size, reversed(size))
		body(e, &team, rank)
		e.Flush()
	})
}

func report(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// forEverySubject runs body on teams of many sizes, with a trial of each of the subject's kinds at
// counts round the chunk, in an order that all ranks share.
func forEverySubject(t *testing.T, salt uint64, body func(*testing.T, subject, *p2p.Engine, *Team, []*trial)) {
	for i, s := range subjects() {
		for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 13, 17} {
			t.Run(fmt.Sprintf("%s/%d", s.name, size), func(t *testing.T) {
				seed := salt<<32 | uint64(i<<16|size)
				counts := []int{0, 1, 3, 4, 5, 8, 9, 18, 4*size + 1}
				onTeam(t, size, seed, func(e *p2p.Engine, team *Team, rank int) {
					rng := rand.New(rand.NewPCG(seed, 0))
					team.runner.chunk, team.runner.openLimit = testChunk, []int{2, 3, maxOpen}[rng.IntN(3)]
					var trials []*trial
					for _, kind := range s.kinds {
						for _, j := range rng.Perm(len(counts))[:max(2, len(counts)/len(s.kinds)/(1+size/10))] {
							trials = append(trials, newTrial(s.draw(rng, kind, size, counts[j]), rank))
						}
					}
					body(t, s, e, team, trials)
				})
			})
		}
	}
}

func TestBlocking(t *testing.T) {
	forEverySubject(t, 1, func(t *testing.T, s subject, _ *p2p.Engine, team *Team, trials []*trial) {
		for _, tr := range trials {
			tr.load(0)
			report(t, tr.check(s.run(team, &tr.call)))
		}
	})
}

func TestManyInFlight(t *testing.T) {
	forEverySubject(t, 2, func(t *testing.T, s subject, e *p2p.Engine, team *Team, trials []*trial) {
		requests := make([]p2p.Request, len(trials))
		for i, tr := range trials {
			tr.load(0)
			s.start(team, &requests[i], &tr.call)
		}
		report(t, team.Run(&Call{Kind: Barrier}))
		for i, tr := range slices.Backward(trials) {
			e.Wait(&requests[i])
			report(t, tr.check(requests[i].Status.Err))
		}
	})
}

func TestPersistentInAnyOrder(t *testing.T) {
	forEverySubject(t, 3, func(t *testing.T, s subject, e *p2p.Engine, team *Team, trials []*trial) {
		var prepared []*Persistent
		for _, tr := range trials {
			prepared = append(prepared, s.prepare(team, &tr.call))
		}
		requests := make([]p2p.Request, len(trials))
		ownOrder := rand.New(rand.NewPCG(uint64(team.rank), 0))
		for run := range 2 {
			for _, i := range ownOrder.Perm(len(trials)) {
				trials[i].load(run)
				prepared[i].Start(&requests[i])
			}
			for i, tr := range trials {
				e.Wait(&requests[i])
				report(t, tr.check(requests[i].Status.Err))
			}
		}
	})
}

// A view may be any ranks of the team in any order: here, all but the first, backwards.
func TestPartOfTeam(t *testing.T) {
	const size = 6
	for i, s := range subjects() {
		if s.algorithm == nil {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			onTeam(t, size+1, uint64(i), func(_ *p2p.Engine, team *Team, rank int) {
				if rank == 0 {
					return
				}
				team.runner.chunk = testChunk
				tr := newTrial(s.draw(rand.New(rand.NewPCG(uint64(i), 0)), s.kinds[0], size, 11), size-rank)
				tr.load(0)
				schedule := team.schedule(&tr.call, s.algorithm, team.enter(tr.call.signature(blocking)))
				schedule.view = schedule.view.among(listOf([]int{6, 5, 4, 3, 2, 1}), size-rank)
				report(t, tr.check(schedule.run()))
			})
		})
	}
}

// With the real chunk and thresholds, ranks whose types differ must still choose alike.
func TestLongMessages(t *testing.T) {
	for _, size := range []int{2, 4, 5} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			onTeam(t, size, uint64(size), func(_ *p2p.Engine, team *Team, rank int) {
				rng := rand.New(rand.NewPCG(uint64(size), 0))
				for _, kind := range allKinds() {
					count := defaultChunk/itemSize/8 + 1
					switch kind {
					case Bcast, Reduce, Allreduce, Scan:
						count = 2*defaultChunk/itemSize + 1
					}
					tr := newTrial(subject{}.draw(rng, kind, size, count), rank)
					tr.load(0)
					report(t, tr.check(team.Run(&tr.call)))
				}
			})
		})
	}
}
