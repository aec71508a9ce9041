package bind

import (
	"cmp"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/mpit"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/tool"
)

var (
	comms     = handles.Table[*comm.Comm]{Kind: handles.Comm, IndexBits: handles.ObjectBits, Facts: &facts.Comms, Describe: commFact}
	lentComms = handles.NewLender(&comms)
)

func PeekComm(h handle) *comm.Comm {
	if h == MPI_COMM_WORLD {
		return world.Load()
	}
	return comms.Peek(h)
}

func AsComm(name string, h handle) *comm.Comm {
	switch w := world.Load(); {
	case h != MPI_COMM_WORLD && h != MPI_COMM_SELF:
		return comms.Get(name, h)
	case w == nil:
		arg.Refuse(mpierr.Comm, "%s is %s, which exists only between MPI_Init and MPI_Finalize; a session has MPI_Comm_create_from_group",
			name, HandleName(h))
	case h == MPI_COMM_WORLD:
		return w
	}
	return process().Self()
}

func PutComm(to *handle, c *comm.Comm) {
	*to = MPI_COMM_NULL
	if c != nil {
		if c.Handle == 0 || c != started.Load().Parent { // MPI_Comm_get_parent gives the same handle every time
			c.Handle = comms.Add(c)
			mpit.Announce(tool.CommCreated, c)
		}
		*to = c.Handle
	}
}

func MPI_Comm_free(h *handle) error { return endComm(h, (*comm.Comm).Free) }

// endComm first deletes the attributes, while their callbacks can still use the communicator.
func endComm(h *handle, end func(*comm.Comm) error) error {
	c := comms.Get("comm", *h)
	if err := c.Attributes.Clear(*h); err != nil {
		return err
	}
	if err := end(c); err != nil {
		return err
	}
	lentComms.Remove(*h)
	*h = MPI_COMM_NULL
	mpit.Announce(tool.CommFreed, c)
	return nil
}

func MPI_Comm_get_name(c *comm.Comm) (string, error) {
	if c == nil {
		return HandleName(MPI_COMM_NULL), nil
	}
	return c.Name(), nil
}

func MPI_Comm_set_name(c *comm.Comm, name string) error {
	c.SetName(name)
	return nil
}

func MPI_Comm_get_info(c *comm.Comm) (*info.Info, error) { return info.ForComm.InUse(&c.Hints), nil }

func MPI_Comm_set_info(c *comm.Comm, hints *info.Info) error {
	info.ForComm.Take(&c.Hints, hints, false)
	return nil
}

func MPI_Comm_dup(c *comm.Comm) (*comm.Comm, error) { return MPI_Comm_dup_with_info(c, nil) }

func MPI_Comm_dup_with_info(c *comm.Comm, hints *info.Info) (*comm.Comm, error) {
	duplicate, err := c.Dup()
	if err != nil {
		return nil, err
	}
	if err := inherit(duplicate, c, hints); err != nil {
		return nil, cmp.Or(err, duplicate.Free())
	}
	return duplicate, nil
}

func MPI_Comm_idup(c *comm.Comm) (*comm.Comm, comm.Request, error) {
	return MPI_Comm_idup_with_info(c, nil)
}

// A rank whose copy function fails still does its part, so that the others finish.
func MPI_Comm_idup_with_info(c *comm.Comm, hints *info.Info) (*comm.Comm, comm.Request, error) {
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
		duplicate.Attributes.Discard(lentComms.Borrow(duplicate, MPI_COMM_NULL))
		lentComms.GiveBack(duplicate)
	}
	return err
}
