package comm

import (
	"strconv"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/attr"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/vtopo"
)

// A Comm is a communicator: a group, and a context in which its members talk. In an
// intercommunicator they talk to a remote group instead, which has the same context.
type Comm struct {
	process       *Process
	group         *group.Group
	peers         *group.Group // the remote group, or else group itself
	context       uint64
	rank          int
	reach         int // the number of peers while the communicator may be used, and else 0
	freed         bool
	failed        bool // the Idup that makes it has failed, so it can only be freed
	revoked       atomic.Bool
	disconnecting atomic.Bool // it is being disconnected
	team          coll.Team
	handler       atomic.Pointer[ErrorHandler]
	name          atomic.Pointer[string]
	buffer        SendBuffer

	topology *vtopo.Topology // nil if it has none
	noun     string          // see DupFor
	acked    int             // how many failed members the program has acknowledged
	agreeing *coll.Team      // in the agreement context; nil until it is needed

	// The rest is the binding's to use.
	Handle     uintptr // its name for the communicator
	Attributes attr.Cache
	Hints      info.Info
	Spawned    int // the processes that its last spawn asked for
}

// newComm returns a communicator that can be used once it is opened.
func (p *Process) newComm(g *group.Group, rank int, handler *ErrorHandler) *Comm {
	c := &Comm{process: p, group: g, peers: g, rank: rank}
	c.buffer = SendBuffer{process: p, comm: c}
	c.handler.Store(handler)
	return c
}

func (c *Comm) open(context uint64) {
	var members coll.Members
	if g := c.group; !g.IsWorld() {
		members = g
	}
	c.context = context
	c.team = c.process.collectives.NewTeam(context|collectiveOffset, c.rank, c.group.Size(), members)
	c.reach = c.group.Size()
	c.process.registry.add(c)
}

// openDup is open for a duplicate of parent, with which it shares a hierarchy.
func (c *Comm) openDup(parent *Comm, context uint64) {
	c.topology = parent.topology
	c.context, c.team, c.reach = context, parent.team.Dup(context|collectiveOffset), c.peers.Size()
	c.process.registry.add(c)
}

// Process returns the process that holds the communicator.
func (c *Comm) Process() *Process { return c.process }

// Rank returns this process's rank.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks in the local group.
func (c *Comm) Size() int { return c.group.Size() }

// Group returns the local group.
func (c *Comm) Group() *group.Group { return c.group }

// Name returns the name that this process gave the communicator, if any.
func (c *Comm) Name() string {
	if name := c.name.Load(); name != nil {
		return *name
	}
	return ""
}

// SetName names the communicator in this process's messages.
func (c *Comm) SetName(name string) { c.name.Store(&name) }

func (c *Comm) describe() string {
	switch name := c.Name(); {
	case c.noun != "" && name == "":
		return "the " + c.noun
	case c.noun != "":
		return c.noun + " " + strconv.Quote(name)
	case name == "":
		return "the communicator"
	case c == c.process.world || c == c.process.self:
		return name
	default:
		return "communicator " + strconv.Quote(name)
	}
}

// checkRank refuses a rank that none of the Senders has.
func (c *Comm) checkRank(class mpierr.Class, role string, rank int) error {
	if uint(rank) >= uint(c.peers.Size()) {
		return c.noSuchRank(class, role, rank)
	}
	return nil
}

// Compare says how alike two communicators are.
func (c *Comm) Compare(other *Comm) group.Likeness {
	if c == other {
		return group.Identical
	}
	if c.IsInter() != other.IsInter() {
		return group.Unequal
	}
	likeness := max(group.Congruent, c.group.Compare(other.group))
	if c.IsInter() {
		return max(likeness, c.peers.Compare(other.peers))
	}
	return likeness
}

// Free ends the use of the communicator, after detaching its send buffer. Operations that
// are pending on it complete as usual, and its persistent requests can still be started.
func (c *Comm) Free() error {
	if c.failed && !c.freed {
		c.freed = true
		return nil
	}
	if err := c.CheckUsable(); err != nil {
		return err
	}
	if c == c.process.world || c == c.process.self {
		return mpierr.New(mpierr.Comm, "%s is predefined, and cannot be freed", c.describe())
	}
	c.buffer.Detach()
	c.rememberSession()
	c.team.Free()
	c.process.registry.remove(c)
	c.reach, c.freed = 0, true
	return nil
}

// Freed reports whether the communicator has been freed or disconnected.
func (c *Comm) Freed() bool { return c.freed }

// Disconnect waits for all that is pending on c, and for its other members, and then frees it.
// Jobs that share no other communicator can then end without harm to each other.
func (c *Comm) Disconnect() error {
	p := c.process
	if !c.Usable() || c == p.world || c == p.self {
		return c.Free() // which refuses
	}
	c.buffer.Detach()
	p.engine.Lock()
	p.engine.Drain(func(r *p2p.Request) bool { return r.Context()&^offsetMask == c.context })
	p.engine.Unlock()
	c.disconnecting.Store(true)
	_ = c.allMembers(coll.CommDisconnect, createOffset).barrier() // fails only if a job has ended, and that disconnects it too
	return c.Free()
}
