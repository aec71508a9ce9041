// Package group holds MPI's groups: ordered sets of process ids, and their algebra.
package group

import (
	"iter"
	"sync"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// Sentinels among ranks, with their values in the standard ABI.
const (
	ProcNull  = -3
	Undefined = -32766
)

// A Group is an immutable, ordered set of processes. The zero Group is the empty one.
//
// Most groups are arithmetic progressions (the world, the rows and columns of a grid, any
// range of those) and are held as such. Only the others have a table.
type Group struct {
	size          int
	first, stride int
	table         *table
	owner         any // see OwnedBy
}

type table struct {
	processes []int32 // by rank
	indexOnce sync.Once
	index     map[int32]int32 // the inverse, made when first needed
}

// World returns the group in which the ranks below size are the process ids.
func World(size int) *Group { return &Group{size: size, stride: 1} }

// IsWorld reports whether every rank is its member's id.
func (g *Group) IsWorld() bool { return g.table == nil && g.first == 0 && g.stride == 1 }

// Of returns the group of the given processes, which must be distinct.
func Of(processes ...int) *Group {
	g := new(Group)
	for _, process := range processes {
		g.add(process)
	}
	return g
}

// OwnedBy returns the same members with an owner, such as a session. A group that is derived from
// another inherits its owner.
func (g *Group) OwnedBy(owner any) *Group {
	return &Group{size: g.size, first: g.first, stride: g.stride, table: g.table, owner: owner}
}

// Owner returns the group's owner, or nil.
func (g *Group) Owner() any { return g.owner }

// empty returns a group to build, with the owner of g.
func (g *Group) empty() *Group { return &Group{owner: g.owner} }

// add appends a process to a group that is still being built.
func (g *Group) add(process int) {
	switch {
	case g.size == 0:
		g.first, g.stride = process, 1
	case g.size == 1:
		g.stride = process - g.first
	case g.table != nil:
		g.table.processes = append(g.table.processes, int32(process))
	case process != g.first+g.size*g.stride:
		processes := make([]int32, 0, 2*g.size)
		for member := range g.Members() {
			processes = append(processes, int32(member))
		}
		g.table = &table{processes: append(processes, int32(process))}
	}
	g.size++
}

// Members yields the process ids in order of rank.
func (g *Group) Members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rank := 0; rank < g.size && yield(g.Process(rank)); rank++ {
		}
	}
}

// Size returns the number of members.
func (g *Group) Size() int { return g.size }

// Process returns the id of the member with the given rank, which must be valid.
func (g *Group) Process(rank int) int {
	if g.table != nil {
		return int(g.table.processes[rank])
	}
	return g.first + rank*g.stride
}

// Rank returns the rank of a process, or Undefined if it is not a member.
func (g *Group) Rank(process int) int {
	if g.table != nil {
		return g.table.rank(process)
	}
	rank := process - g.first
	if g.stride != 1 { // which needs no division
		if g.size == 0 || rank%g.stride != 0 {
			return Undefined
		}
		rank /= g.stride
	}
	if rank < 0 || rank >= g.size {
		return Undefined
	}
	return rank
}

func (t *table) rank(process int) int {
	t.indexOnce.Do(t.buildIndex)
	if rank, ok := t.index[int32(process)]; ok {
		return int(rank)
	}
	return Undefined
}

func (t *table) buildIndex() {
	t.index = make(map[int32]int32, len(t.processes))
	for rank, process := range t.processes {
		t.index[process] = int32(rank)
	}
}

// Has reports whether a process is a member.
func (g *Group) Has(process int) bool { return g.Rank(process) != Undefined }

// FirstWhere returns the rank of the first member that passes a test, or Undefined.
func (g *Group) FirstWhere(test func(process int) bool) int {
	for rank := range g.size {
		if test(g.Process(rank)) {
			return rank
		}
	}
	return Undefined
}

// Translate replaces ranks in g by those that the same members have in other: Undefined for
// those that other lacks. ProcNull stays.
func (g *Group) Translate(ranks []int, other *Group) error {
	for i, rank := range ranks {
		if rank == ProcNull {
			continue
		}
		if err := g.CheckRank(rank); err != nil {
			return err
		}
		ranks[i] = other.Rank(g.Process(rank))
	}
	return nil
}

// CheckRank refuses a rank that no member has.
func (g *Group) CheckRank(rank int) error {
	if uint(rank) >= uint(g.size) {
		return g.errNoSuchRank(rank)
	}
	return nil
}

func (g *Group) errNoSuchRank(rank int) error {
	return mpierr.New(mpierr.Rank, "rank %d is not in the group, which has %d members", rank, g.size)
}

// A Likeness is the result of comparing groups or communicators, numbered as in the standard ABI.
type Likeness int

// The degrees of likeness.
const (
	Identical Likeness = 201 + iota // one communicator; groups of the same members in the same order
	Congruent                       // different communicators with identical groups
	Similar                         // the same members in another order
	Unequal
)

// Compare says how alike two groups are.
func (g *Group) Compare(other *Group) Likeness {
	if g.size != other.size {
		return Unequal
	}
	likeness := Identical
	if g.table == other.table && g.first == other.first && g.stride == other.stride {
		return likeness
	}
	for rank := range g.size {
		if process := g.Process(rank); process != other.Process(rank) {
			if !other.Has(process) {
				return Unequal
			}
			likeness = Similar
		}
	}
	return likeness
}
