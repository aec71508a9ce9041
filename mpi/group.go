package mpi

import "github.com/highball-mpi/highball/internal/group"

// A Group is an immutable, ordered set of processes, from which [Comm.Create] makes a
// communicator. The zero Group is empty.
type Group struct{ core *group.Group }

func newGroup(core *group.Group, err error) (Group, error) { return Group{core}, located(err) }

func (g Group) members() *group.Group {
	if g.core == nil {
		return new(group.Group)
	}
	return g.core
}

// Size returns the number of members.
func (g Group) Size() int { return g.members().Size() }

// Include returns the members with the given ranks, in that order.
func (g Group) Include(ranks ...int) (Group, error) { return newGroup(g.members().Include(ranks)) }

// Exclude returns g without the members of the given ranks.
func (g Group) Exclude(ranks ...int) (Group, error) { return newGroup(g.members().Exclude(ranks)) }

// Range returns the members of ranks first, first+stride and so on, up to and including last.
func (g Group) Range(first, last, stride int) (Group, error) {
	return newGroup(g.members().IncludeRanges([]group.Range{{First: first, Last: last, Stride: stride}}))
}

// Union returns the members of g, followed by those of other that g lacks.
func (g Group) Union(other Group) Group { return Group{g.members().Union(other.members())} }

// Intersection returns the members of g that are in other.
func (g Group) Intersection(other Group) Group {
	return Group{g.members().Intersection(other.members())}
}

// Difference returns the members of g that are not in other.
func (g Group) Difference(other Group) Group { return Group{g.members().Difference(other.members())} }

// Translate returns the ranks in other of the members that have the given ranks in g, with
// Undefined for those that other lacks.
func (g Group) Translate(other Group, ranks ...int) ([]int, error) {
	translated := append([]int{}, ranks...)
	if err := g.members().Translate(translated, other.members()); err != nil {
		return nil, locate(err)
	}
	return translated, nil
}

// Compare says how alike two groups are.
func (g Group) Compare(other Group) Likeness { return Likeness(g.members().Compare(other.members())) }

// A Likeness is the result of comparing groups or communicators.
type Likeness int

// The degrees of likeness.
const (
	Identical = Likeness(group.Identical) // one communicator; groups of the same members in the same order
	Congruent = Likeness(group.Congruent) // different communicators with identical groups
	Similar   = Likeness(group.Similar)   // the same members in another order
	Unequal   = Likeness(group.Unequal)
)
