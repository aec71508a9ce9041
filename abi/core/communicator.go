package main

import (
	"cmp"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/tool"
)

var (
	comms     = table[*comm.Comm]{kind: commKind, indexBits: objectBits}
	lentComms = lender[*comm.Comm]{table: &comms}
)

// world is set by MPI_Init. It spares the commonest handle a chain of pointers and a call.
var world *comm.Comm

func asComm(name string, h handle) *comm.Comm {
	if h == MPI_COMM_WORLD && worldOpen.Load() {
		return world
	}
	return asOtherComm(name, h)
}

func asOtherComm(name string, h handle) *comm.Comm {
	if (h == MPI_COMM_WORLD || h == MPI_COMM_SELF) && !worldOpen.Load() {
		refuse(mpierr.Comm, "%s is %s, which exists only between MPI_Init and MPI_Finalize; a session has MPI_Comm_create_from_group",
			name, predefinedName(h))
	}
	if h == MPI_COMM_SELF {
		return process().Self()
	}
	return comms.get(name, h).value
}

func putComm(to *handle, c *comm.Comm) {
	*to = MPI_COMM_NULL
	if c != nil {
		if c.Handle == 0 || c != started.Load().Parent { // the one that is given out again and again
			c.Handle = comms.add(c)
			announceComm(tool.CommCreated, c)
		}
		*to = c.Handle
	}
}

func mpiCommFree(h *handle) error { return endComm(h, (*comm.Comm).Free) }

// endComm first deletes the attributes, while their callbacks can still use the communicator.
func endComm(h *handle, end func(*comm.Comm) error) error {
	s := comms.get("comm", *h)
	if err := s.value.Attributes.Clear(*h); err != nil {
		return err
	}
	if err := end(s.value); err != nil {
		return err
	}
	freed := s.value
	lentComms.remove(s)
	*h = MPI_COMM_NULL
	announceComm(tool.CommFreed, freed)
	return nil
}

func mpiCommRank(c *comm.Comm) (int, error)           { return c.Rank(), nil }
func mpiCommSize(c *comm.Comm) (int, error)           { return c.Size(), nil }
func mpiCommGroup(c *comm.Comm) (*group.Group, error) { return c.Group(), nil }
func mpiCommCompare(c, other *comm.Comm) (int, error) { return int(c.Compare(other)), nil }

func mpiCommGetName(c *comm.Comm) (string, error) {
	if c == nil {
		return predefinedName(MPI_COMM_NULL), nil
	}
	return c.Name(), nil
}

func mpiCommSetName(c *comm.Comm, name string) error {
	c.SetName(name)
	return nil
}

func mpiCommGetInfo(c *comm.Comm) (*info.Info, error) { return info.ForComm.InUse(&c.Hints), nil }

func mpiCommSetInfo(c *comm.Comm, hints *info.Info) error {
	info.ForComm.Take(&c.Hints, hints, false)
	return nil
}

func mpiCommSplit(c *comm.Comm, color, key int) (*comm.Comm, error)  { return c.Split(color, key) }
func mpiCommCreate(c *comm.Comm, g *group.Group) (*comm.Comm, error) { return c.Create(g) }

func mpiCommCreateGroup(c *comm.Comm, g *group.Group, tag int) (*comm.Comm, error) {
	return c.CreateGroup(g, tag)
}

func mpiCommDup(c *comm.Comm) (*comm.Comm, error) { return mpiCommDupWithInfo(c, nil) }

func mpiCommDupWithInfo(c *comm.Comm, hints *info.Info) (*comm.Comm, error) {
	duplicate, err := c.Dup()
	if err != nil {
		return nil, err
	}
	if err := inherit(duplicate, c, hints); err != nil {
		return nil, cmp.Or(err, duplicate.Free())
	}
	return duplicate, nil
}

func mpiCommIdup(c *comm.Comm) (*comm.Comm, comm.Request, error) { return mpiCommIdupWithInfo(c, nil) }

// A rank whose copy function fails still does its part, so that the others finish.
func mpiCommIdupWithInfo(c *comm.Comm, hints *info.Info) (*comm.Comm, comm.Request, error) {
	duplicate, r, err := c.Idup()
	if err != nil {
		return nil, r, err
	}
	if err := inherit(duplicate, c, hints); err != nil {
		return nil, comm.Request{}, cmp.Or(err, r.Free(), duplicate.Abandon())
	}
	return duplicate, r, nil
}

// inherit gives a new duplicate its hints and attributes. If it fails, the duplicate has no attributes.
func inherit(duplicate, parent *comm.Comm, hints *info.Info) error {
	info.ForComm.Take(&duplicate.Hints, hints, true)
	err := parent.Attributes.CopyTo(&duplicate.Attributes, parent.Handle)
	if err != nil {
		duplicate.Attributes.Discard(lentComms.borrow(duplicate, MPI_COMM_NULL))
		lentComms.giveBack(duplicate)
	}
	return err
}
