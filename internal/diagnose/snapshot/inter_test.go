package snapshot_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/diagnose"
)

// bridge joins ranks 0 and 1 with ranks 2 to 4.
func bridge(r *rank) *comm.Comm {
	side := min(r.ID()/2, 1)
	local, _ := r.World().Split(side, 0)
	inter, _ := local.CreateIntercomm(0, r.World(), 2-2*side, 0)
	return inter
}

func (j *job) expectReport(t *testing.T, stuck []int, phrases ...string) {
	t.Helper()
	j.expect(t, false, diagnose.Deadlock)
	text := strings.Join(strings.Fields(j.findings[0].Text(false)), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) || !slices.Equal(j.findings[0].Stuck, stuck) {
			t.Errorf("want ranks %v and %q, got ranks %v and\n%s", stuck, phrase, j.findings[0].Stuck, j.findings[0].Text(false))
		}
	}
}

func TestAnySourceOnAnIntercommWaitsForTheRemoteGroup(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		slow := newJob(seed, 5)
		slow.run(func(r *rank) {
			inter := bridge(r)
			if r.ID() < 2 {
				_, _ = inter.Recv(datatype.Bytes(nil), comm.AnySource, 0)
			} else if r.ID() == 4 {
				r.compute(6 * time.Second)
				_, _ = inter.Send(datatype.Bytes(nil), 0, 0, comm.Standard), inter.Send(datatype.Bytes(nil), 1, 0, comm.Standard)
			}
			_ = inter.Barrier()
		})
		slow.expect(t, true)

		// Rank 1 is still running, but it cannot send to its own group.
		stuck := newJob(seed, 5)
		stuck.run(func(r *rank) {
			switch inter := bridge(r); r.ID() {
			case 0:
				_, _ = inter.Recv(datatype.Bytes(nil), comm.AnySource, 0)
			case 1:
				r.compute(time.Minute)
			default:
				_, _ = inter.Recv(datatype.Bytes(nil), 0, 0)
			}
		})
		stuck.expectReport(t, []int{0, 2, 3, 4}, "intercommunicator #1 (ranks 0-1 with ranks 2-4)")
	})
}

func TestACollectiveOnAnIntercommNamesWhoIsMissing(t *testing.T) {
	j := newJob(1, 5)
	j.run(func(r *rank) {
		if inter := bridge(r); r.ID() == 4 {
			_, _ = inter.Recv(datatype.Bytes(nil), 1, 0)
		} else {
			r, _ := inter.Icollective(&coll.Call{Kind: coll.Barrier})
			_, _ = r.Wait()
		}
	})
	j.expectReport(t, []int{0, 1, 2, 3, 4}, "waiting for rank 4")
}

// The root's group and the other name the root differently, and that is no mismatch.
func TestAStuckGatherOnAnIntercommIsNoMismatch(t *testing.T) {
	j := newJob(1, 5)
	j.run(func(r *rank) {
		inter, block := bridge(r), datatype.Bytes(make([]byte, 3<<17)).Slice(0, 1<<17)
		if r.ID() != 2 {
			root := []int{comm.ProcNull, comm.Root, 1, 1, 1}[r.ID()]
			_ = inter.Collective(&coll.Call{Kind: coll.Gather, Root: root, Send: block, Receive: block})
		}
	})
	j.expect(t, false, diagnose.Deadlock)
	if text := j.findings[0].Text(false); strings.Contains(text, "match") || !strings.Contains(text, "waiting for rank 2") {
		t.Error(text)
	}
}

func TestStringTagsThatDifferAreNamed(t *testing.T) {
	j := newJob(1, 2)
	j.run(func(r *rank) {
		own, _ := r.World().Group().Include([]int{r.ID()})
		_, _ = r.CreateIntercommFromGroups(own, 0, r.World().Group().Difference(own), 0, []string{"left", "right"}[r.ID()], nil)
	})
	j.expectReport(t, []int{0, 1}, `on "left"`, `on "right"`)
}
