package comm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
)

// The short values go up and down trees. The long ones are gathered directly, and broadcast in chunks.
func TestParticipantsGatherAndBroadcastValuesOfAnyLength(t *testing.T) {
	const ranks = 9
	p2ptest.Run(t, ranks, 1, func(e *p2p.Engine) {
		world := comm.NewProcess(e, ranks, coll.Machine{}).World()
		for root, unit := range []int{0, 3, 8000} {
			var got, want []string
			for rank := range ranks {
				want = append(want, strings.Repeat("x", rank*unit))
			}
			all := must(world.Participants(coll.CommAccept, root))
			check(all.Gather(want[world.Rank()], &got))
			check(all.Bcast(&got))
			equal(t, "having all values", slices.Equal(got, want), true)
		}
	})
}

// Every root may run ahead, so rank 0 must not take one's context for another's.
func TestGroupsThatShareAMemberMayShareATag(t *testing.T) {
	simulate(t, 4, func(world *comm.Comm) {
		for root := 1; root < world.Size(); root++ {
			if c := must(world.CreateGroup(must(world.Group().Include([]int{root, 0})), 5)); c != nil {
				hasMembers(t, c, root, 0)
			}
		}
	})
}
