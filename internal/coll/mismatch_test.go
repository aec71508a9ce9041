package coll

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/transport/sim"
)

// conclude does what MPI_Finalize does. The lock is held.
func conclude(team *Team) error {
	const fenceContext, finalContext = 1000, 1001
	e := team.runner.engine
	e.Flush()
	e.FlushSigned(fenceContext)
	_, err := new(team.Dup(finalContext)).Conclude(func(context uint64) bool { return context != fenceContext }, false)
	e.Flush()
	return err
}

func runInForm(team *Team, c *Call, f form) error {
	var r p2p.Request
	switch f {
	case blocking:
		return team.Run(c)
	case nonBlocking:
		team.Start(&r, c)
	default:
		team.Prepare(c).Start(&r)
	}
	team.runner.engine.Wait(&r)
	return r.Status.Err
}

// One rank makes one call of a random program with another kind, root or form, or none does.
func TestPlantedMismatches(t *testing.T) {
	const calls = 5
	var caught, waiting int
	for seed := range uint64(600) {
		processes, planted := 3+int(seed%7), seed%4 > 0
		s := drawSite(seed, processes, true)
		size := len(s.members)
		errs, otherForm := make([]error, size), false
		hang := p2ptest.Harsh(seed, processes).Run(func(e *p2p.Engine, _ *sim.Process) {
			team := s.team(NewRunner(e, Machine{}), 7)
			if team == nil {
				return
			}
			e.Lock()
			rank, rng := int(team.rank), rand.New(rand.NewPCG(seed, 9))
			culprit, when := rng.IntN(size), rng.IntN(calls)
			for i := range calls {
				kind, f, count := Kind(rng.IntN(int(Exscan)+1)), form(rng.IntN(3)), 1+rng.IntN(3)*rng.IntN(20)
				p := subject{}.draw(rng, kind, size, count)
				other := subject{}.draw(rng, (kind+1+Kind(rng.IntN(int(Exscan))))%(Exscan+1), size, count)
				switch how := rng.IntN(4); {
				case !planted || rank != culprit || i != when:
				case how == 0:
					f, otherForm = (f+1)%3, true
				case how < 3 && kind.Rooted():
					p.root = (p.root + 1) % size
				default:
					p = other
				}
				tr := newTrial(p, rank)
				tr.load(0)
				if err := runInForm(team, &tr.call, f); err != nil {
					errs[rank] = cmp.Or(errs[rank], err)
				} else if err := tr.check(nil); err != nil {
					t.Errorf("seed %d: a call succeeded with a wrong result: %v", seed, err)
				}
			}
			err := conclude(team)
			errs[rank] = cmp.Or(errs[rank], err)
			e.Unlock()
		})
		switch err := cmp.Or(errs...); {
		case !planted && (err != nil || hang != nil):
			t.Errorf("seed %d: a correct program met %v, %v", seed, err, hang)
		case !planted:
		case errors.Is(err, mpierr.NotSame) && strings.Contains(err.Error(), " called MPI_"):
			caught++
		case err == nil && hang != nil && otherForm: // forms are numbered apart, so this is a deadlock
		case err == nil && hang != nil:
			waiting++
		default:
			t.Errorf("seed %d: the mismatch ended in %v", seed, err)
		}
	}
	if caught < waiting {
		t.Errorf("%d were caught, and %d left waiting", caught, waiting)
	}
}

// The sizes make ranks choose different algorithms.
func TestBcastsOfUnequalSizes(t *testing.T) {
	const size, chunk = 6, 64
	sizes := []int{8, chunk, 3 * chunk, 40 * chunk}
	for seed := range uint64(len(sizes) * len(sizes) * size) {
		usual, odd, culprit := sizes[seed%4], sizes[seed/4%4], int(seed/16)
		errs, whole := make([]error, size), true
		hang := p2ptest.Harsh(seed, size).Run(func(e *p2p.Engine, _ *sim.Process) {
			runner, rank := NewRunner(e, Machine{}), e.Self()
			runner.chunk = chunk
			team, n, sent := runner.NewTeam(7, rank, size, nil), usual, usual
			if rank == culprit {
				n = odd
			}
			if culprit == 0 {
				sent = odd
			}
			data := make([]byte, n+chunk)
			if rank == 0 {
				copy(data, slices.Repeat([]byte{1}, n))
			}
			e.Lock()
			errs[rank] = team.Run(&Call{Kind: Bcast, Receive: datatype.Bytes(data[:n])})
			if slices.Contains(data[n:], 1) {
				t.Errorf("seed %d: rank %d wrote past its buffer", seed, rank)
			}
			whole = whole && sent <= n && !slices.Contains(data[:sent], 0)
			err := conclude(&team)
			errs[rank] = cmp.Or(errs[rank], err)
			e.Unlock()
		})
		if noticed := cmp.Or(hang, cmp.Or(errs...)); noticed == nil && !whole || noticed != nil && usual == odd {
			t.Errorf("rank %d gave %d bytes and the others %d: %v", culprit, odd, usual, noticed)
		}
	}
}

func TestStrayIsNamedLongAfter(t *testing.T) {
	onTeam(t, 2, 1, func(_ *p2p.Engine, team *Team, rank int) {
		report(t, team.Run(&Call{Kind: Bcast, Root: rank, Receive: datatype.Bytes([]byte{1})}))
		for range 3 * journalLength {
			report(t, team.Run(&Call{Kind: Barrier}))
		}
		const want = "rank 1 called MPI_Bcast (root 1) where rank 0 called MPI_Bcast (root 0): the 1st collective"
		if err := conclude(team); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v", err)
		}
	})
}

// Each host's node group would be content by itself: its leader stands for any root outside it.
func TestNodeGroupsCompareTheWholeCall(t *testing.T) {
	onHost(t, 2, testPool, func(h hosted) {
		team := h.warmTeam(t, 1)
		g := team.shm
		g.enter((&Call{Kind: Bcast, Root: 40 + h.rank}).signature(blocking))
		err := g.perform(&Call{Kind: Bcast, Receive: datatype.Bytes([]byte{1})})
		if h.rank == 1 && (err == nil || !strings.Contains(err.Error(), "(root 41) where rank 0 called MPI_Bcast (root 40)")) {
			t.Errorf("got %v", err)
		}
	})
}
