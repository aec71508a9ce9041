package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/group"
)

var groups = handles.Table[*group.Group]{Kind: handles.Group, IndexBits: handles.ObjectBits}

var emptyGroup group.Group

func AsGroup(name string, h handle) *group.Group {
	if h == MPI_GROUP_EMPTY {
		return &emptyGroup
	}
	return groups.Get(name, h)
}

func PutGroup(to *handle, g *group.Group) {
	switch {
	case g == nil:
		*to = MPI_GROUP_NULL
	case g.Size() == 0:
		*to = MPI_GROUP_EMPTY
	default:
		*to = groups.Add(g)
	}
}

func AsRanges[T arg.Integer](name string, a address, length int) []group.Range {
	var ranges []group.Range
	for _, r := range arg.View[[3]T](name, a, length) {
		ranges = append(ranges, group.Range{First: int(r[0]), Last: int(r[1]), Stride: int(r[2])})
	}
	return ranges
}

func MPI_Group_free(h *handle) error {
	if *h != MPI_GROUP_EMPTY { // constructors return it, so programs free it
		groups.Free("group", h)
	}
	*h = MPI_GROUP_NULL
	return nil
}

func MPI_Group_rank(g *group.Group) (int, error) { return g.Rank(process().ID()), nil }

func MPI_Group_translate_ranks(g *group.Group, ranks []int, other *group.Group, out []int32) error {
	err := g.Translate(ranks, other)
	if err == nil {
		arg.PutInts(out, ranks)
	}
	return err
}
