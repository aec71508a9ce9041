package splittype_test

import (
	"slices"
	"testing"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/p2p/p2ptest"
	"github.com/highball-mpi/highball/internal/splittype"
	"github.com/highball-mpi/highball/internal/topology"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func hasMembers(t *testing.T, c *comm.Comm, want ...int) {
	t.Helper()
	if got := must(comm.AllgatherFor(c, coll.CommSplitType, c.Process().ID())); !slices.Equal(got, want) {
		t.Errorf("the members are %v, want %v", got, want)
	}
}

// Even ranks are on one host and odd ones on another. On each, four ranks share a NUMA node, which
// holds two packages, and the fifth is unbound.
func onTwoHosts(t *testing.T, body func(world *comm.Comm)) {
	const ranks = 10
	p2ptest.Run(t, ranks, 1, func(e *p2p.Engine) {
		place := topology.Place{Package: e.Self() / 4, Cache: -1}
		if e.Self() >= 8 {
			place = topology.Nowhere()
		}
		p := comm.NewProcess(e, ranks, coll.Machine{
			HostOf: func(process int) int { return process % 2 },
			Locate: func() (topology.Location, error) { return topology.Unlocated().At(place), nil },
		})
		body(p.World())
		check(p.Finalize())
	})
}

func splitBy(c *comm.Comm, r splittype.Resource, alone bool, key int) *comm.Comm {
	part, _, err := splittype.ByHardware(c, r, alone, key)
	check(err)
	return part
}

func TestGuidedSplits(t *testing.T) {
	onTwoHosts(t, func(world *comm.Comm) {
		rank, h := world.Rank(), world.Rank()%2
		hasMembers(t, splitBy(world, splittype.ResourceNamed("mpi_shared_memory"), false, -rank), h+8, h+6, h+4, h+2, h)
		equal(t, "the split by something unknown", splitBy(world, splittype.ResourceNamed("hwloc://Rack"), false, 0), nil)
		socket := splittype.ResourceNamed("hwloc://Package")
		strict, lenient := splitBy(world, socket, false, 0), splitBy(world, socket, true, 0)
		equal(t, "being confined to a package", must(splittype.Confinement(world.Process()))[socket], rank < 8)
		if rank < 8 {
			hasMembers(t, strict, rank&^2, rank|2)
			hasMembers(t, lenient, rank&^2, rank|2)
		} else {
			equal(t, "the package of an unbound rank", strict, nil)
			hasMembers(t, lenient, rank)
		}
	})
}

func TestUnguidedSplitsDescend(t *testing.T) {
	onTwoHosts(t, func(world *comm.Comm) {
		var path string
		for c := world; ; {
			part, r, err := splittype.ByHardware(c, splittype.AnyResource, false, 0)
			if check(err); part == nil {
				break
			}
			equal(t, "the resource by its name", splittype.ResourceNamed(r.String()), r)
			path, c = path+r.String()[len("hwloc:/"):], part
		}
		equal(t, "the path", path, map[bool]string{true: "/Machine/NUMANode/Package", false: "/Machine"}[world.Rank() < 8])

		if world.Rank() > 2 {
			equal(t, "the part of a rank that stays out", splitBy(world, splittype.NoResource, false, 0), nil)
		} else {
			equal(t, "the size of the part", splitBy(world, splittype.AnyResource, false, 0).Size(), 2-world.Rank()%2)
		}
	})
}

func TestSplitOfAnIntercommunicatorByHost(t *testing.T) {
	onTwoHosts(t, func(world *comm.Comm) {
		local, remote := must(world.Group().Include([]int{0, 1, 2})), must(world.Group().Include([]int{3, 4, 5, 6, 7, 8, 9}))
		if world.Rank() > 2 {
			local, remote = remote, local
		}
		inter := world.Process().NewIntercomm(local, remote, 1<<20, world.ErrorHandler())
		for _, r := range []splittype.Resource{splittype.HostResource, splittype.AnyResource} {
			part := splitBy(inter, r, false, 0)
			equal(t, "the ranks on this host", part.Size()+part.RemoteGroup().Size(), 5)
		}
	})
}

func TestSplitByProcessSet(t *testing.T) {
	onTwoHosts(t, func(world *comm.Comm) {
		p, h := world.Process(), world.Rank()%2
		all := must(p.CreateFromGroup(must(p.NewSession().Group(comm.WorldSet)), "all", nil))
		hasMembers(t, must(splittype.ByProcessSet(all, comm.HostSet, 0)), h, h+2, h+4, h+6, h+8)
		hasMembers(t, must(splittype.ByProcessSet(all, comm.SelfSet, 0)), world.Rank())
		equal(t, "the split of the world model", must(splittype.ByProcessSet(world, comm.HostSet, 0)), nil)
	})
}
