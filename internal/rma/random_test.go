package rma

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/datatype/datatypetest"
	"github.com/highball-mpi/highball/internal/ownsocket"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

var seeds = flag.Uint64("seeds", 40, "how many random programs to run")

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func ints(s []int) datatype.Buffer {
	return datatype.At(unsafe.Pointer(unsafe.SliceData(s)), len(s), datatype.Int64)
}

// A player is one rank of a simulated job, with a window of integers.
type player struct {
	*Window
	world   *comm.Comm
	process *sim.Process
	memory  []int
	all     [][]int    // every rank's memory, for checks
	common  *rand.Rand // gives every rank the same numbers
	chance  *rand.Rand
}

// play runs body on each rank. The seed chooses the machine, the hosts and the kind of window.
func play(t *testing.T, seed uint64, ranks, length int, body func(p *player)) {
	t.Helper()
	all, setup := make([][]int, ranks), p2ptest.Harsh(seed, ranks)
	err := setup.Run(func(e *p2p.Engine, process *sim.Process) {
		p := &player{process: process, all: all, common: rand.New(rand.NewPCG(seed, 0)), chance: rand.New(rand.NewPCG(seed, uint64(e.Self()+1)))}
		NewService(e, uint64(e.Self()%(1+p.common.IntN(ranks))), ownsocket.Namespace{})
		p.world = comm.NewProcess(e, ranks, coll.Machine{}).World()
		p.memory = make([]int, length)
		plan := Plan{Flavor: []Flavor{Created, Allocated, Dynamic}[p.common.IntN(3)], Shape: Shape{8 * length, 8}, Base: unsafe.Pointer(&p.memory[0])}
		switch p.Window = must(New(p.world, plan)); plan.Flavor {
		case Allocated:
			p.memory = unsafe.Slice((*int)(p.own.base), length)
		case Dynamic:
			check(p.Attach(plan.Base, plan.Size))
		}
		all[p.rank] = p.memory
		p.credit = []uint64{1, 4 << 10, p.credit}[p.common.IntN(3)]
		check(p.world.Barrier())
		body(p)
		check(p.world.Barrier())
		check(p.Free())
		check(p.world.Process().Finalize())
	})
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
}

// place returns count elements, stride apart, from an index on.
func (p *player) place(rank, index, count, stride int) Place {
	if p.flavor == Dynamic {
		index = int(uintptr(unsafe.Pointer(&p.all[rank][index])))
	}
	if stride == 1 {
		return Place{rank, index, count, datatype.Int64}
	}
	return Place{rank, index, 1, must(datatype.Vector(count, 1, stride, datatype.Int64))}
}

func (p *player) dawdle() {
	if p.chance.IntN(4) == 0 {
		p.process.Compute(time.Duration(p.chance.IntN(3000)) * time.Microsecond)
	}
}

// epoch runs body in an epoch of a random kind that is open to every rank.
func (p *player) epoch(body func()) {
	switch everyone := p.world.Group(); p.common.IntN(4) {
	case 0:
		check(p.Fence(NoPrecede))
		body()
		check(p.Fence(NoSucceed))
	case 1:
		check(p.Post(everyone, 0))
		check(p.Start(everyone, 0))
		body()
		check(p.Complete())
		check(p.Wait())
	case 2:
		check(p.LockAll(0))
		body()
		check(p.UnlockAll())
		check(p.world.Barrier())
	default:
		for rank := range everyone.Size() {
			check(p.Lock(rank, false, 0))
		}
		body()
		for rank := range everyone.Size() {
			check(p.Unlock(rank))
		}
		check(p.world.Barrier())
	}
}

type kind int

const (
	doPut kind = iota
	doGet
	doAccumulate
	doGetAccumulate
	doCompareAndSwap
)

// A move is an operation on the origin's own stripe of a target, or a sum into the common one.
type move struct {
	kind                       kind
	op                         *reduce.Op
	rank, index, count, stride int
	data, want                 []int
	requested                  bool
}

const stripe = 3000

// planMoves draws one origin's moves for an epoch, and applies them to the model.
func planMoves(r *rand.Rand, origin int, model [][]int) (moves []move) {
	ranks := len(model)
	plain := r.IntN(3) == 0 // puts and gets are not ordered, so each has a target to itself
	for _, rank := range r.Perm(ranks) {
		for n := 1 + r.IntN(5); n > 0; n-- {
			m := move{rank: rank, count: 1 + r.IntN([]int{1, 8, 100, stripe}[r.IntN(4)]), stride: 1 + r.IntN(2), requested: r.IntN(3) == 0}
			m.count = max(m.count/m.stride, 1)
			m.index = origin*stripe + r.IntN(stripe-(m.count-1)*m.stride)
			switch m.kind, m.op = doAccumulate+kind(r.IntN(3)), []*reduce.Op{reduce.Sum, reduce.Replace, reduce.BitXor}[r.IntN(3)]; {
			case plain:
				m.kind, m.op, n = kind(r.IntN(2)), reduce.Replace, 1
			case m.kind == doCompareAndSwap:
				m.count, m.stride, m.op = 1, 1, reduce.Replace
			case m.kind == doAccumulate && r.IntN(2) == 0:
				m.op, m.index = reduce.Sum, m.index+(ranks-origin)*stripe
			}
			for i := range m.count {
				cell, value := &model[rank][m.index+i*m.stride], r.IntN(1000)
				m.data, m.want = append(m.data, value), append(m.want, *cell)
				switch {
				case m.kind == doGet:
				case m.op == reduce.Sum:
					*cell += value
				case m.op == reduce.BitXor:
					*cell ^= value
				default:
					*cell = value
				}
			}
			moves = append(moves, m)
		}
	}
	return moves
}

func TestRandomPrograms(t *testing.T) {
	for seed := range *seeds {
		ranks := 1 + int(seed%4)
		play(t, seed, ranks, (ranks+1)*stripe, func(p *player) {
			model := make([][]int, ranks)
			for rank := range model {
				model[rank] = make([]int, len(p.memory))
			}
			for round := range 4 {
				var moves []move
				for origin := range ranks {
					if planned := planMoves(p.common, origin, model); origin == p.rank {
						moves = planned
					}
				}
				results := make([][]int, len(moves))
				p.epoch(func() {
					for i, m := range moves {
						p.dawdle()
						results[i] = p.perform(&m)
					}
				})
				for i, m := range moves {
					if m.kind != doPut && m.kind != doAccumulate && !slices.Equal(results[i], m.want) {
						t.Fatalf("seed %d, round %d: rank %d fetched the wrong data in move %d", seed, round, p.rank, i)
					}
				}
				if !slices.Equal(p.memory, model[p.rank]) {
					t.Fatalf("seed %d, round %d: rank %d has the wrong data", seed, round, p.rank)
				}
				check(p.world.Barrier())
			}
		})
	}
}

// anywhere is ints, but now and then in memory that the CPU cannot touch.
func (p *player) anywhere(s []int) datatype.Buffer {
	if p.chance.IntN(4) == 0 {
		return datatypetest.OnDevice(ints(s))
	}
	return ints(s)
}

func (p *player) perform(m *move) []int {
	result := make([]int, m.count)
	at := p.place(m.rank, m.index, m.count, m.stride)
	u := &Accumulation{Target: at, Op: m.op, Origin: p.anywhere(m.data)}
	if m.kind != doAccumulate {
		u.Result = p.anywhere(result)
	}
	if m.kind == doCompareAndSwap {
		u.Compare = p.anywhere(m.want)
	}
	var r comm.Request
	request := map[bool]*comm.Request{true: &r}[m.requested]
	switch m.kind {
	case doPut:
		check(p.Put(u.Origin, at, request))
	case doGet:
		check(p.Get(u.Result, at, request))
	default:
		check(p.Accumulate(u, request))
	}
	if !m.requested {
		return result
	}
	r = must(p.Started(&r, nil))
	must(r.Wait())
	clear(m.data)
	return slices.Clone(result)
}

func TestLocksExcludeAndServeInOrder(t *testing.T) {
	const ranks, rounds = 5, 12
	for seed := range *seeds {
		var readers, writers, written int
		var line []int
		play(t, seed, ranks, 1, func(p *player) {
			for range rounds {
				p.dawdle()
				exclusive, value := p.chance.IntN(2) == 0, []int{0}
				check(p.Lock(0, exclusive, 0))
				if writers > 0 || exclusive && readers > 0 {
					t.Fatalf("seed %d: rank %d got the lock beside %d readers and %d writers", seed, p.rank, readers, writers)
				}
				holders := map[bool]*int{true: &writers, false: &readers}[exclusive]
				*holders++
				check(p.Get(ints(value), p.place(0, 0, 1, 1), nil))
				check(p.Flush(0, true))
				if value[0] != written {
					t.Fatalf("seed %d: rank %d read %d after %d writes", seed, p.rank, value[0], written)
				}
				if p.dawdle(); exclusive {
					written++
					check(p.Put(ints([]int{written}), p.place(0, 0, 1, 1), nil))
				}
				*holders--
				check(p.Unlock(0))
			}

			// A reader that comes after a waiting writer does not join the readers before it.
			check(p.world.Barrier())
			p.process.Compute(time.Duration(p.rank) * 300 * time.Millisecond)
			check(p.Lock(0, p.rank%2 == 1, 0))
			if line = append(line, p.rank); p.rank == 0 {
				p.process.Compute(2 * time.Second)
			}
			check(p.Unlock(0))
		})
		if !slices.IsSorted(line) {
			t.Fatalf("seed %d: the lock went to ranks %v", seed, line)
		}
	}
}

func TestATargetThatComputesServesAFloodInBoundedMemory(t *testing.T) {
	const ranks, flood, length = 3, 1500, 16
	for seed := range *seeds / 4 {
		finished := 0
		var services [ranks]*Service
		play(t, seed, ranks, length, func(p *player) {
			if services[p.rank] = p.service; p.rank == 0 {
				for finished < ranks-1 { // or else the world hangs
					p.process.Compute(time.Millisecond)
					for rank, s := range services {
						if s != nil {
							checkBounds(s, p.credit, fmt.Sprintf("seed %d, rank %d", seed, rank))
						}
					}
				}
				if !slices.Equal(p.memory, slices.Repeat([]int{flood * (ranks - 1)}, length)) {
					t.Errorf("seed %d: the sums are %v", seed, p.memory)
				}
				return
			}
			o := &Accumulation{Op: reduce.Sum, Origin: ints(slices.Repeat([]int{1}, length)), Result: ints(make([]int, length)), Target: p.place(0, 0, length, 1)}
			check(p.Lock(0, false, 0))
			for range flood {
				check(p.Accumulate(o, nil))
			}
			check(p.Unlock(0))
			finished++
		})
	}
}

func checkBounds(s *Service, credit uint64, who string) {
	for _, c := range s.recent {
		if c != nil && (uint64(c.unsent()) > credit+1024 || c.queue.len() > mostQueued) {
			panic(fmt.Sprintf("%s: %d bytes and %d operations wait, on a credit of %d", who, c.unsent(), c.queue.len(), credit))
		}
	}
}
