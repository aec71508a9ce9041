package mpi

import (
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/comm"
)

// A Comm is a communicator: a set of processes, numbered from 0 by their ranks, and a space
// for their messages that no other communicator shares.
type Comm struct {
	core *comm.Comm

	// Collectives keep these for the next. They need no lock, since the program orders its collectives.
	layouts  [4]*coll.Layout // the latest; see layoutOf
	operands [4]any          // a *[2]T for each of the latest types that AllreduceValue has had
}

func newComm(core *comm.Comm, err error) (*Comm, error) {
	if core == nil {
		return nil, located(err)
	}
	return &Comm{core: core}, nil
}

// Rank returns this process's number in c.
func (c *Comm) Rank() int { return c.core.Rank() }

// Size returns the number of ranks.
func (c *Comm) Size() int { return c.core.Size() }

// Name returns the name by which this process's error messages call c.
func (c *Comm) Name() string { return c.core.Name() }

// SetName sets the name.
func (c *Comm) SetName(name string) { c.core.SetName(name) }

// Group returns the members of c.
func (c *Comm) Group() Group { return Group{c.core.Group()} }

// Self returns the communicator that holds this process alone.
func (c *Comm) Self() *Comm { return &Comm{core: c.core.Process().Self()} }

// Dup returns a communicator with the same ranks and messages of its own, as a library
// needs to keep out of its caller's way. It is collective.
func (c *Comm) Dup() (*Comm, error) {
	defer record().end()
	return newComm(c.core.Dup())
}

// Idup starts a Dup. The new communicator may be used once the request is complete.
func (c *Comm) Idup() (*Comm, Request, error) {
	defer record().end()
	core, r, err := c.core.Idup()
	dup, err := newComm(core, err)
	return dup, Request{r}, err
}

// Split returns the communicator of the ranks that pass the same color, ordered by key and
// then by their ranks in c. A rank that passes Undefined gets nil. It is collective.
func (c *Comm) Split(color, key int) (*Comm, error) {
	defer record().end()
	return newComm(c.core.Split(color, key))
}

// Create returns the communicator of a group within c, or nil on a rank outside the group.
// It is collective; ranks may pass different groups if those are disjoint.
func (c *Comm) Create(g Group) (*Comm, error) {
	defer record().end()
	return newComm(c.core.Create(g.members()))
}

// CreateGroup is like Create, but only the members of g call it. Goroutines that do so at
// the same time use different tags.
func (c *Comm) CreateGroup(g Group, tag int) (*Comm, error) {
	defer record().end()
	return newComm(c.core.CreateGroup(g.members(), tag))
}

// Free makes further use of c an error. Operations in flight complete as usual.
// A communicator that is simply dropped keeps its memory until the process ends.
func (c *Comm) Free() error { return record().endWith(c.core.Free()) }

// Compare says how alike two communicators are.
func (c *Comm) Compare(other *Comm) Likeness { return Likeness(c.core.Compare(other.core)) }
