package comm

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/highball-mpi/highball/internal/p2p"
)

// A context id keeps a communicator's messages apart from all others. One member, the
// leader, makes it from its own process id and a counter, so it is unique without any
// agreement, and is never reused: what is pending on a freed communicator stays harmless.
//
//	| leader: 24 bits | counter: 36 bits | lane: 4 bits |
//
// Process ids are unique only within a job. So a process that has met another job draws its ids at
// random, from the 2⁵⁹ whose first bit no job's own have.
const (
	laneBits    = 4
	counterBits = 36
	// noLeader is no process's id. Under it, the counter is a hash of a string tag.
	noLeader = 1<<(64-counterBits-laneBits) - 1
)

// The lanes of a context. The program's own messages travel in lane 0.
const (
	collectiveLane  = 1
	createLane      = 2
	createGroupLane = 3
	leadersLane     = 4
	fromGroupLane   = 5
	fromGroupsLane  = 6
	partitionLane   = 7
	agreementLane   = p2p.RevokedTogether // from here on they outlive a revocation
	greetingLane    = agreementLane + 1
)

// finalContext is MPI_Finalize's own, so that its barrier never pairs with one of the program's.
// No counter gets that far.
const finalContext = (1<<counterBits - 1) << laneBits

// Constructor names the call that a context's messages serve, if they are not a team's.
func Constructor(context uint64, tag int) string {
	switch context & (1<<laneBits - 1) {
	case createLane, greetingLane:
		return Purpose(tag).String()
	case createGroupLane:
		return "MPI_Comm_create_group"
	case leadersLane:
		return "MPI_Intercomm_create"
	case fromGroupLane:
		return "MPI_Comm_create_from_group"
	case fromGroupsLane:
		return "MPI_Intercomm_create_from_groups"
	}
	return ""
}

func isTeamContext(context uint64) bool {
	lane := context & (1<<laneBits - 1)
	return lane == collectiveLane || lane == agreementLane
}

// describeContext names a communicator in an error.
func (p *Process) describeContext(context uint64) string {
	switch c := p.TrafficOf(context).Comm; {
	case c == nil:
		return "a communicator that has been freed"
	case c.IsInter() && (p.HasOutsiders(c.group) || p.HasOutsiders(c.peers)):
		return "an intercommunicator of several jobs (the callers are counted through both groups)"
	case c.IsInter() && c.Name() == "":
		return "an unnamed intercommunicator (the callers' ranks are those of the job)"
	case c.IsInter():
		return c.describe() + " (the callers' ranks are those of the job)"
	case c.Name() == "":
		return fmt.Sprintf("an unnamed communicator of %d ranks", c.Size())
	default:
		return c.describe()
	}
}

const contextSize = 8

func contextID(leader int, counter uint64) uint64 {
	return (uint64(leader)<<counterBits | counter) << laneBits
}

// NewContext returns an id that no communicator has had.
func (p *Process) NewContext() uint64 {
	if p.jobs.met.Load() {
		return sharedContext()
	}
	return contextID(p.id, p.contexts.Add(1)-1)
}

func sharedContext() uint64 { return 1<<63 | rand.Uint64()<<laneBits }

// Reach connects to a process, and waits until it has answered or its job has ended.
func (p *Process) Reach(process int) {
	p.engine.Lock()
	p.engine.Reach(finalContext, []int{process})
	p.engine.Unlock()
}

// proposeContext returns a buffer for a broadcast from a leader, which fills it.
func (p *Process) proposeContext(leads bool) []byte {
	id := make([]byte, contextSize)
	if leads {
		binary.LittleEndian.PutUint64(id, p.NewContext())
	}
	return id
}
