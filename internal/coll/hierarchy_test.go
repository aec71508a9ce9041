package coll

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/reduce"
	"github.com/highball-mpi/highball/internal/topology"
	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// A site is a job's processes on their hosts, and a team of some of them.
type site struct {
	hosts   []int
	places  []topology.Place
	members listed
}

type listed []int

func (l listed) Process(rank int) int { return l[rank] }

// drawSite makes hosts of 16 cores, each with its own sizes of package, NUMA node and cache.
// Unless nested, these may overlap in part, as no real ones do.
func drawSite(seed uint64, processes int, nested bool) site {
	const cores = 16
	rng := rand.New(rand.NewPCG(seed, 1))
	hosts := 1 + rng.IntN(2)*rng.IntN(6)
	s := site{hosts: make([]int, processes), places: make([]topology.Place, processes)}
	for id := range s.hosts {
		s.hosts[id] = 10 * rng.IntN(hosts)
	}
	if rng.IntN(3) > 0 {
		slices.Sort(s.hosts)
	}
	for host := range hosts {
		var widths [3]int
		for i := range widths {
			if widths[i] = 2 << rng.IntN(4); !nested {
				widths[i] = 2 + rng.IntN(8)
			}
		}
		packed, core := rng.IntN(2) == 0, 0
		for id := range s.hosts {
			if s.hosts[id] != 10*host {
				continue
			}
			if !packed {
				core = rng.IntN(cores)
			}
			last := core + []int{0, 0, 0, 0, 0, 1, 3, cores}[rng.IntN(8)]
			holder := func(width int) int {
				if core/width != last/width {
					return -1
				}
				return core / width
			}
			s.places[id] = topology.Place{Package: holder(widths[0]), NUMA: holder(widths[1]), Cache: holder(widths[2])}
			core = (core + 1) % cores
		}
	}
	for id, stride := 0, 1+rng.IntN(4)/3; id < processes; id += stride {
		s.members = append(s.members, id)
	}
	switch rng.IntN(4) {
	case 0:
		slices.Reverse(s.members)
	case 1:
		rng.Shuffle(len(s.members), func(i, j int) { s.members[i], s.members[j] = s.members[j], s.members[i] })
	}
	return s
}

// machine is what one process knows.
func (s site) machine(self int) Machine {
	return Machine{
		// With so little latency, even these tests' short messages are worth pipelining.
		Network: []Network{{}, {time.Nanosecond, 1e7}, {20 * time.Microsecond, 1e9}}[len(s.hosts)%3],
		HostOf:  func(id int) int { return s.hosts[id] },
		PlaceOf: func(id int) topology.Place {
			if s.hosts[id] != s.hosts[self] {
				panic("asked for a place on another host")
			}
			return s.places[id]
		},
	}
}

// team returns nil for a process that is not a member.
func (s site) team(r *Runner, context uint64) *Team {
	self := r.engine.Self()
	rank := slices.Index(s.members, self)
	if rank < 0 {
		return nil
	}
	r.machine = s.machine(self)
	return new(r.NewTeam(context, rank, len(s.members), s.members))
}

// A spy notes the peers that a process deals with.
type spy struct {
	*sim.Process
	peers *[]int
}

func (s spy) Link(peer int) transport.Link {
	*s.peers = append(*s.peers, peer)
	return s.Process.Link(peer)
}

// simulate runs body on each member, with the lock held, and returns the peers of each process.
func (s site) simulate(t *testing.T, seed uint64, body func(e *p2p.Engine, team *Team)) [][]int {
	t.Helper()
	setup, peers := p2ptest.Harsh(seed, len(s.hosts)), make([][]int, len(s.hosts))
	world := sim.New(setup.Config)
	for id := range s.hosts {
		p := world.Process(id)
		e := p2p.New(spy{p, &peers[id]}, p2p.Config{Self: id, Size: len(s.hosts), UnexpectedLimit: setup.UnexpectedLimit})
		p.Start(func() {
			e.Lock()
			if team := s.team(NewRunner(e, Machine{}), 7); team != nil {
				body(e, team)
			}
			e.Flush()
			e.Unlock()
		}, e.ProgressAsync)
	}
	if err := world.Run(); err != nil {
		t.Fatalf("seed %d, %+v: %v", seed, s, err)
	}
	return peers
}

func (g group) String() string {
	if g.parts == nil {
		return fmt.Sprint(g.ranks[0])
	}
	return "(" + strings.Trim(fmt.Sprint(g.parts), "[]") + ")"
}

func TestGroups(t *testing.T) {
	for _, c := range []struct{ name, places, want string }{
		{"two ranks", "0.0.0,1.1.1", "flat"},
		{"one cache", "0.0.0*6", "flat"},
		{"unbound", "-1.-1.-1*5", "flat"},
		{"one rank across the sockets", "0.0.0,-1.-1.-1,1.1.1", "flat"},
		{"sockets", "0.0.0*2,-1.-1.-1,1.1.1*2", "((0 1) 2 (3 4))"},
		{"by turns", "0.0.0,1.1.1,0.0.0,1.1.1", "((0 2) (1 3))"},
		{"NUMA nodes in a package", "0.0.0*2,0.1.0*2,0.-1.0,1.2.1", "(((0 1) (2 3) 4) 5)"},
		{"packages in a NUMA node", "0.0.0*2,1.0.1*2,-1.0.-1,2.1.2", "(((0 1) (2 3) 4) 5)"},
		{"every level", "0.0.0*2,0.0.1,0.1.2*2,1.2.4*2", "((((0 1) 2) (3 4)) (5 6))"},
	} {
		places := must(topology.ParsePlaces(c.places))
		s := site{hosts: make([]int, len(places)), places: places}
		team, got := idleTeam(s.machine(0), 0, len(places)), "flat"
		if h := team.hierarchy(); h != nil {
			got = h.host.String()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		if dup := team.Dup(1); dup.hierarchy() != team.hierarchy() {
			t.Errorf("%s: a duplicate has a hierarchy of its own", c.name)
		}
	}
}

func tieredKinds() []Kind {
	return []Kind{Barrier, Bcast, Gather, Scatter, Allgather, Allgatherv, Reduce, Allreduce}
}

func TestRandomSites(t *testing.T) {
	for seed := range uint64(120) {
		processes := 3 + int(seed%18)
		if seed%40 == 0 {
			processes = 2*maxNodeGroup + 5
		}
		drawSite(seed, processes, seed%4 > 0).simulate(t, seed, func(e *p2p.Engine, team *Team) {
			rng := rand.New(rand.NewPCG(seed, 0))
			team.runner.chunk, team.runner.openLimit = []int{testChunk, 1 << 10}[rng.IntN(2)], []int{2, 3, maxOpen}[rng.IntN(3)]
			var trials []*trial
			for _, kind := range slices.Repeat(tieredKinds(), 2) {
				count := []int{0, 1, 2, 4, 5, 9, 23}[rng.IntN(7)]
				trials = append(trials, newTrial(subject{}.draw(rng, kind, int(team.size), count), int(team.rank)))
			}
			requests := make([]p2p.Request, len(trials))
			for i, tr := range trials {
				switch tr.load(0); rng.IntN(3) {
				case 0:
					report(t, tr.check(team.Run(&tr.call)))
					trials[i] = nil
				case 1:
					team.Start(&requests[i], &tr.call)
				default:
					team.Prepare(&tr.call).Start(&requests[i])
				}
			}
			for i, tr := range trials {
				if tr != nil {
					e.Wait(&requests[i])
					report(t, tr.check(requests[i].Status.Err))
				}
			}
		})
	}
}

func TestBarrierHoldsEveryone(t *testing.T) {
	for seed := range uint64(40) {
		arrived := 0
		drawSite(seed, 14, true).simulate(t, seed, func(_ *p2p.Engine, team *Team) {
			for round := 1; round <= 3; round++ {
				arrived++
				if report(t, team.Run(&Call{Kind: Barrier})); arrived < round*int(team.size) {
					t.Errorf("seed %d: rank %d left barrier %d early", seed, team.rank, round)
				}
			}
		})
	}
}

func TestOnlyLeadersCrossALevel(t *testing.T) {
	kinds := []Kind{Barrier, Bcast, Reduce, Allreduce, Gather, Scatter, Allgather}
	for seed := range uint64(210) {
		s, kind := drawSite(seed, 16, true), kinds[seed%7]
		hasBlocks := seed%7 >= 4
		peers := s.simulate(t, seed, func(_ *p2p.Engine, team *Team) {
			p := subject{needs: needsCommutative}.draw(rand.New(rand.NewPCG(seed, 0)), kind, int(team.size), 11)
			if !hasBlocks && seed%2 == 0 {
				team.runner.chunk = testChunk
			}
			tr := newTrial(p, int(team.rank))
			tr.load(0)
			report(t, tr.check(team.Run(&tr.call)))
		})
		levels := map[string]func(id int) int{"host": func(int) int { return 0 }}
		if !hasBlocks {
			levels["package"] = func(id int) int { return s.places[id].Package }
			levels["NUMA node"] = func(id int) int { return s.places[id].NUMA }
			levels["cache"] = func(id int) int { return s.places[id].Cache }
		}
		for name, index := range levels {
			where := func(id int) [2]int { return [2]int{s.hosts[id], index(id)} }
			crossed := map[[2]int]bool{}
			for _, id := range s.members {
				if index(id) >= 0 && slices.ContainsFunc(peers[id], func(peer int) bool { return where(peer) != where(id) }) {
					if crossed[where(id)] {
						t.Errorf("seed %d, kind %d: a second rank talks out of %s %v", seed, kind, name, where(id))
					}
					crossed[where(id)] = true
				}
			}
		}
	}
}

// onSite is simulate on real shared memory, without the lock. The hosts are pretended.
func (s site) onSite(t *testing.T, body func(team *Team)) {
	onHost(t, len(s.hosts), testPool, func(h hosted) {
		if team := s.team(h.Runner, 7); team != nil {
			for range callsBeforeShm {
				report(t, team.Barrier())
			}
			body(team)
			report(t, team.Barrier())
			team.Free()
		}
	})
}

func TestNodeGroupsInAHierarchy(t *testing.T) {
	for seed := range uint64(16) {
		s := drawSite(seed, 9, true)
		if seed == 0 {
			s = site{hosts: make([]int, maxNodeGroup+3), places: slices.Repeat([]topology.Place{topology.Nowhere()}, maxNodeGroup+3)}
			for id := range s.hosts {
				s.members = append(s.members, id)
			}
		}
		s.onSite(t, func(team *Team) {
			self := team.runner.engine.Self()
			local := slices.DeleteFunc(slices.Clone(s.members), func(id int) bool { return s.hosts[id] != s.hosts[self] })
			whole := len(local) == len(s.members) && len(local) <= maxNodeGroup
			if (team.shm != nil) != whole || (team.node != nil) != (!whole && len(local) > 1) {
				t.Errorf("seed %d, process %d: shared memory %t, node group %t", seed, self, team.shm != nil, team.node != nil)
			}
			for i := 0; team.node != nil && i < team.node.size; i++ {
				if id := team.node.members[i].process; !slices.Contains(local, id) {
					t.Errorf("seed %d: process %d shares memory with %d, of another host", seed, self, id)
				}
			}
			runTrials(t, team, seed, []int{0, 1, 7, 100})
			team.runner.chunk = testChunk
			runTrials(t, team, seed, []int{4, 14})
			if team.runner.chunk = 12 * smallBuffer; seed%4 == 1 {
				// A chunk is too long for small buffers, and the last part of a message is not.
				if report(t, team.Barrier()); team.node != nil {
					team.node.bufferSize = smallBuffer
				}
				for _, kind := range []Kind{Bcast, Reduce, Allreduce} {
					p := subject{}.draw(rand.New(rand.NewPCG(seed, uint64(kind))), kind, int(team.size), 13*smallBuffer/itemSize)
					tr := newTrial(p, int(team.rank))
					tr.load(0)
					report(t, tr.check(team.Perform(&tr.call)))
				}
			}
		})
	}
}

// Sums are the same on every rank, on shared memory and by messages, at any root.
func TestBitsFollowFromTheLayout(t *testing.T) {
	for seed := range uint64(10) {
		var first sync.Map
		drawSite(seed, 11, true).onSite(t, func(team *Team) {
			rng := rand.New(rand.NewPCG(seed, uint64(team.rank)))
			for _, count := range []int{3, 500, 20000} {
				in := make([]float64, count)
				for i := range in {
					in[i] = math.Ldexp(rng.NormFloat64(), rng.IntN(40))
				}
				byMessages := func(c *Call) error {
					team.runner.engine.Lock()
					defer team.runner.engine.Unlock()
					return team.Run(c)
				}
				for i, kind := range []Kind{Allreduce, Allreduce, Reduce, Reduce} {
					x, root := slices.Clone(in), i%int(team.size)
					b := datatype.At(unsafe.Pointer(&x[0]), count, datatype.Float64)
					wants := kind == Allreduce || int(team.rank) == root
					perform := []func(*Call) error{team.Perform, byMessages}[i%2]
					report(t, perform(&Call{Kind: kind, Root: root, Op: reduce.Sum, Send: b, Receive: b, InPlace: wants}))
					if !wants {
						continue
					}
					if want, _ := first.LoadOrStore([2]int{count, int(kind)}, x); !slices.Equal(x, want.([]float64)) {
						t.Errorf("seed %d, kind %d, %d elements: rank %d has other bits", seed, kind, count, team.rank)
					}
				}
			}
		})
	}
}

func TestDeepestFoldFits(t *testing.T) {
	places := must(topology.ParsePlaces("0.0.0*9,0.0.-1*8,0.-1.-1*8,-1.-1.-1*7"))
	s := site{hosts: make([]int, len(places)), places: places}
	team := idleTeam(s.machine(0), 0, len(places))
	order, deepest := foldOrder(&team.hierarchy().host), 0
	for _, step := range order {
		deepest = max(deepest, int(step.depth)+2)
	}
	if len(order) != len(places)-1 || deepest != maxFoldDepth {
		t.Errorf("the fold holds up to %d operands, in %d steps", deepest, len(order))
	}
}
