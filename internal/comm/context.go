package comm

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A context id keeps a communicator's messages apart from all others. One member, the
// leader, makes it from its own process id and a counter, so it is unique without any
// agreement, and is never reused: what is pending on a freed communicator stays harmless.
//
//	| leader: 24 bits | counter: 36 bits | offset: 4 bits |
//
// Process ids are unique only within a job. So a process that has met another job draws its ids at
// random, from the 2⁵⁹ whose first bit no job's own have.
const (
	offsetBits  = 4
	offsetMask  = 1<<offsetBits - 1
	counterBits = 36
	// noLeader is no process's id. Under it, the counter is a hash of a string tag.
	noLeader = 1<<(64-counterBits-offsetBits) - 1
)

// A communicator has several contexts, at these offsets from its id. The program's messages use the id itself.
const (
	collectiveOffset  = 1
	createOffset      = 2 // from here to fromGroupsOffset, and connectOffset: see Participants
	createGroupOffset = 3
	leadersOffset     = 4
	fromGroupOffset   = 5
	fromGroupsOffset  = 6
	partitionOffset   = 7
	agreementOffset   = p2p.RevokedTogether // from here on they outlive a revocation
	connectOffset     = agreementOffset + 1
)

// finalContext is MPI_Finalize's own, so that its barrier never pairs with one of the program's.
// No counter gets that far.
const finalContext = (1<<counterBits - 1) << offsetBits

func isTeamContext(context uint64) bool {
	offset := context & offsetMask
	return offset == collectiveOffset || offset == agreementOffset
}

// describeContext names a communicator in an error.
func (p *Process) describeContext(context uint64) string {
	switch c := p.TrafficOf(context).Comm; {
	case c == nil:
		return "a communicator that has been freed"
	case c.IsInter() && (p.HasRemote(c.group) || p.HasRemote(c.peers)):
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

func contextID(leader int, counter uint64) uint64 {
	return (uint64(leader)<<counterBits | counter) << offsetBits
}

// NewContext returns an id that no communicator has had.
func (p *Process) NewContext() uint64 {
	if p.metRemoteJob() {
		return 1<<63 | rand.Uint64()<<offsetBits
	}
	return contextID(p.id, p.contexts.Add(1)-1)
}

// hashContext returns the context and tag of processes that have only a string tag and their group in
// common. Together they are 67 bits of a hash of those.
func (p *Process) hashContext(name string, members *group.Group) (context uint64, tag int) {
	text, severalJobs := binary.AppendUvarint(nil, uint64(members.Size())), p.HasRemote(members)
	for process := range members.Members() {
		job, rank := "", process
		if severalJobs {
			job, rank = p.remote.Locate(process)
		}
		text = append(binary.AppendUvarint(text, uint64(rank)), job...)
	}
	hash := fnv.New128a()
	hash.Write(append(text, name...))
	sum := hash.Sum(nil)
	high, low := binary.BigEndian.Uint64(sum), binary.BigEndian.Uint64(sum[8:])
	return contextID(noLeader, (high^low>>31)&(1<<counterBits-1)), int(low & MaxTag)
}

// Reach connects to a process, and waits until it has answered or its job has ended.
func (p *Process) Reach(process int) {
	p.engine.Lock()
	p.engine.RoundTrip(finalContext, []int{process})
	p.engine.Unlock()
}

// proposeContext returns *context as the buffer for a broadcast from a leader, which sets it.
func (p *Process) proposeContext(context *uint64, leads bool) datatype.Buffer {
	if leads {
		*context = p.NewContext()
	}
	return datatype.BytesOf(unsafe.Slice(context, 1))
}
